"""Label Studio's JSON export, with a record for each task."""

from collections import Counter
from collections.abc import Iterator

from annotation.ratings.columns import INPUT_PREFIX
from annotation.ratings.formats.interface import RatingsFile, RatingsTable
from annotation.ratings.formats.nested import JsonObject, flatten, list_columns, plain_values

TASK_COLUMN = "label_studio_task"
# The types of result that are ratings, and the key under which each holds its answer.
ANSWER_KEYS = {"choices": "choices", "rating": "rating", "number": "number", "pairwise": "selected"}


def is_mine(source: RatingsFile) -> bool:
    return "data" in source.tables[0].columns and "annotations" in list_columns(source)


def read(source: RatingsFile) -> list[RatingsTable]:
    return [RatingsTable(flatten(source, _read_task), task_column=TASK_COLUMN)]


def _read_task(task: JsonObject, left_out: Counter[str]) -> Iterator[JsonObject]:
    data = {INPUT_PREFIX + name: value for name, value in plain_values(task["data"]).items()}
    for annotation in task["annotations"] or ():
        if annotation.get("was_cancelled"):
            left_out["cancelled annotations"] += 1
            continue
        rater = annotation["completed_by"]
        for result in annotation["result"]:
            if result["type"] not in ANSWER_KEYS:
                left_out[f"results of the type “{result['type']}”"] += 1
                continue
            answer = result["value"][ANSWER_KEYS[result["type"]]]
            yield data | {
                TASK_COLUMN: task["id"],
                "rater": rater["id"] if isinstance(rater, dict) else rater,
                "criterion": result["from_name"],
                "value": " + ".join(sorted(answer)) if isinstance(answer, list) else answer,
                "seconds": annotation.get("lead_time"),
            }
