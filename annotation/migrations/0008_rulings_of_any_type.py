from django.db import migrations

from evalplatform.models import JSONTextField


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0007_facts_of_old_log_entries"),
    ]

    # An integer's text is already its JSON.
    operations = [
        migrations.AlterField("ruling", "value", JSONTextField()),
    ]
