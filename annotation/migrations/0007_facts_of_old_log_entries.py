"""Apart from 0006, since PostgreSQL cannot index a table in the transaction that changed rows."""

import re

from django.db import migrations

JOINED = re.compile(r"Joined as r(?P<number>\d+)\.")
# An exclusion that 0.1.0 has erased lacks the counts. It has nothing left to erase.
EXCLUDED = re.compile(
    r"Excluded r(?P<number>\d+): .* "
    r"\(tasks reopened: (?P<reopened>\d+)(?:, rulings voided: (?P<voided>\d+))?\)",
    re.DOTALL,
)


def read_facts_from_sentences(apps, schema_editor):
    """Mark the entries that erasure must find. 0.1.0 stored only their sentences."""
    database = schema_editor.connection.alias
    raters = apps.get_model("annotation", "Rater").objects.using(database)
    entries = apps.get_model("annotation", "LogEntry").objects.using(database)
    for entry in entries.all():
        if match := JOINED.fullmatch(entry.text):
            entry.kind = "joined"
        elif match := EXCLUDED.fullmatch(entry.text):
            entry.kind = "excluded"
            entry.facts = {
                "tasks_reopened": int(match["reopened"]),
                "rulings_voided": int(match["voided"] or 0),
            }
        else:
            continue
        entry.rater = raters.filter(study=entry.study_id, number=int(match["number"])).first()
        entry.save(using=database, update_fields=["kind", "rater", "facts"])


class Migration(migrations.Migration):
    dependencies = [("annotation", "0006_log_facts")]

    operations = [migrations.RunPython(read_facts_from_sentences, migrations.RunPython.noop)]
