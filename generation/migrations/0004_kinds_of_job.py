from django.db import migrations, models
from django.db.models import OuterRef, Subquery, Value
from django.db.models.functions import Coalesce


def name_subjects(apps, schema_editor):
    """Give each chunk the name of its system or part. The others belong to scorings."""
    runs = apps.get_model("generation", "Run").objects.filter(pk=OuterRef("strand"))
    checkpoints = apps.get_model("generation", "Checkpoint").objects.filter(chunk=OuterRef("pk"))
    chunks = apps.get_model("generation", "Chunk").objects.using(schema_editor.connection.alias)
    chunks.update(
        subject=Coalesce(
            Subquery(runs.values("system")), Subquery(checkpoints.values("part")), Value("metrics")
        )
    )


class Migration(migrations.Migration):
    dependencies = [("generation", "0003_json_as_text")]

    operations = [
        migrations.RenameModel("Input", "BatchInput"),
        migrations.AlterField("job", "kind", models.CharField(max_length=20)),
        migrations.AlterField("job", "family", models.CharField(blank=True, max_length=40)),
        migrations.AddField("worker", "has_models", models.BooleanField(default=True)),
        # A run's id becomes the number of its strand. Where there was no run, that is 0.
        migrations.AlterField("refusal", "run", models.PositiveBigIntegerField(default=0)),
        migrations.RenameField("refusal", "run", "strand"),
        migrations.AlterField("chunk", "run", models.PositiveBigIntegerField(default=0)),
        migrations.RenameField("chunk", "run", "strand"),
        migrations.AddField("chunk", "subject", models.CharField(blank=True, max_length=200)),
        migrations.RunPython(name_subjects),
    ]
