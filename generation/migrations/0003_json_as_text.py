from django.db import migrations

from evalplatform.migrations._json_text import AlterToJSONText
from evalplatform.models import JSONTextField


class Migration(migrations.Migration):
    dependencies = [
        ("generation", "0002_queues"),
    ]

    operations = [
        AlterToJSONText("checkpoint", "figures", JSONTextField(default=dict)),
        AlterToJSONText("checkpoint", "tuned", JSONTextField(default=dict)),
        AlterToJSONText("chunk", "curve", JSONTextField(default=list)),
        AlterToJSONText("input", "columns", JSONTextField(default=dict)),
        AlterToJSONText("input", "references", JSONTextField(default=list)),
        AlterToJSONText("output", "settings", JSONTextField(default=dict)),
        AlterToJSONText("output", "texts", JSONTextField()),
        AlterToJSONText("output", "trace", JSONTextField(default=dict)),
        AlterToJSONText("run", "changes", JSONTextField(default=dict)),
        AlterToJSONText("scoring", "by_item", JSONTextField(default=dict)),
        AlterToJSONText("scoring", "options", JSONTextField(default=dict)),
        AlterToJSONText("scoring", "scores", JSONTextField(null=True)),
        AlterToJSONText("training", "recipe", JSONTextField()),
    ]
