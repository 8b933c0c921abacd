from django.db import migrations

from evalplatform.migrations._json_text import AlterToJSONText
from evalplatform.models import JSONTextField


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0004_cloze_studies"),
    ]

    operations = [
        AlterToJSONText("response", "answers", JSONTextField()),
        AlterToJSONText("response", "order", JSONTextField()),
        AlterToJSONText("study", "gaps", JSONTextField(default=dict)),
        AlterToJSONText("study", "reading", JSONTextField(default=dict)),
        AlterToJSONText("study", "recipes", JSONTextField(default=dict)),
        AlterToJSONText("study", "stored_design", JSONTextField()),
        AlterToJSONText("study", "stored_rubric", JSONTextField()),
        AlterToJSONText("task", "columns", JSONTextField(default=dict)),
        AlterToJSONText("task", "credits", JSONTextField(default=list)),
        AlterToJSONText("task", "reasons", JSONTextField(default=dict)),
        AlterToJSONText("task", "right_answers", JSONTextField(default=dict)),
        AlterToJSONText("task", "texts", JSONTextField()),
        AlterToJSONText("upload", "options", JSONTextField(default=dict)),
    ]
