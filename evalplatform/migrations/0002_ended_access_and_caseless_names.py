import secrets
import unicodedata

from django.db import migrations, models


def give_caseless_names(apps, schema_editor):
    """Of accounts whose names differ only in capitals, the first holds the name. All still work."""
    users = apps.get_model("evalplatform", "User").objects.using(schema_editor.connection.alias)
    taken = set()
    for pk, username in list(users.order_by("pk").values_list("pk", "username")):
        name = unicodedata.normalize("NFKC", username).casefold()
        if name not in taken:
            taken.add(name)
            users.filter(pk=pk).update(caseless_name=name)


def end_access_of_the_disabled(apps, schema_editor):
    users = apps.get_model("evalplatform", "User").objects.using(schema_editor.connection.alias)
    salt = secrets.token_hex(16)
    users.filter(is_active=False).update(api_token_digest="", session_salt=salt, link_salt=salt)


class Migration(migrations.Migration):
    dependencies = [("evalplatform", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="user",
            name="caseless_name",
            field=models.TextField(blank=True, null=True, unique=True),
        ),
        migrations.AddField(
            model_name="user",
            name="link_salt",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AddField(
            model_name="user",
            name="session_salt",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.RunPython(give_caseless_names, migrations.RunPython.noop),
        migrations.RunPython(end_access_of_the_disabled, migrations.RunPython.noop),
    ]
