import django.db.models.deletion
from django.db import migrations, models

from evalplatform.models import JSONTextField


class Migration(migrations.Migration):
    dependencies = [("annotation", "0005_json_as_text")]

    operations = [
        migrations.AddField(
            model_name="logentry",
            name="kind",
            field=models.CharField(
                choices=[("joined", "Joined"), ("excluded", "Excluded"), ("other", "Other")],
                default="other",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="logentry",
            name="rater",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="log_entries",
                to="annotation.rater",
            ),
        ),
        migrations.AddField(
            model_name="logentry",
            name="facts",
            field=JSONTextField(default=dict),
        ),
    ]
