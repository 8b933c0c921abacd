import json

from django.db import migrations, models


def is_dip_sentence(text):
    return text.count("[BLANK]") == 1 and "<event>" in text and "</event>" in text


def rates_dip_clauses(study):
    if study.state == "draft":
        kinds = set(study.batches.values_list("family", "imported"))
        return kinds == {("preconditions", False)}
    tasks = study.tasks.filter(kind="real")
    if not (tasks.exists() and all(map(is_dip_sentence, tasks.values_list("input", flat=True)))):
        return False
    outputs = [text for texts in tasks.values_list("texts", flat=True) for text in texts]
    # Clauses from elsewhere may have no marked trigger, but they are one line each.
    is_marked = any("<pre>" in text for text in outputs)
    return is_marked or all(isinstance(text, str) and "\n" not in text for text in outputs)


def make_studies_of_dip_cloze(apps, schema_editor):
    """Keep their screens: 0.1.0 filled an output into its input's blank under any rubric."""
    studies = apps.get_model("annotation", "Study").objects.using(schema_editor.connection.alias)
    for study in studies.all():
        if not study.stored_rubric.get("cloze") and rates_dip_clauses(study):
            # As text, which the column holds. PostgreSQL would sort the keys of a dictionary.
            rubric = models.Value(json.dumps(study.stored_rubric | {"cloze": True}))
            studies.filter(pk=study.pk).update(stored_rubric=rubric)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0003_ended_links")]

    operations = [migrations.RunPython(make_studies_of_dip_cloze, migrations.RunPython.noop)]
