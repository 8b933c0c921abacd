import secrets

from django.db import migrations, models


def end_links_of_those_shut_out(apps, schema_editor):
    """End the “Rate it yourself” links of people who are disabled, or were taken off the study."""
    raters = apps.get_model("annotation", "Rater").objects.using(schema_editor.connection.alias)
    for rater in raters.exclude(user=None).select_related("user", "study"):
        user = rater.user
        sees_it = user.role == "admin" or rater.study.researchers.filter(pk=user.pk).exists()
        if not (user.is_active and sees_it):
            raters.filter(pk=rater.pk).update(token_digest=secrets.token_hex(32))


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_examples_erasure_and_indexes")]

    operations = [
        migrations.AddField(
            model_name="rater",
            name="ended_links",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.RunPython(end_links_of_those_shut_out, migrations.RunPython.noop),
    ]
