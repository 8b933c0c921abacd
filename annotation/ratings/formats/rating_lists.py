"""JSON with a record for each rated text, which holds lists of ratings, as SummEval's does."""

from collections import Counter
from collections.abc import Iterator

from annotation.ratings.formats.interface import RatingsFile, RatingsTable
from annotation.ratings.formats.nested import JsonObject, flatten, list_columns, plain_values

RATER_KEYS = ("rater", "rater_id", "annotator", "annotator_id", "worker", "worker_id")


def is_mine(source: RatingsFile) -> bool:
    return bool(list_columns(source))


def read(source: RatingsFile) -> list[RatingsTable]:
    reader = ListReader(list_columns(source))
    table = flatten(source, reader.read_record)
    if reader.has_unnamed_raters:
        source.notes.append(
            f"{table.name} names no raters, so each place in a list is taken as one."
        )
    return [RatingsTable(table)]


class ListReader:
    """Reads the lists under these keys. Each is one panel of raters."""

    def __init__(self, keys: list[str]) -> None:
        self.keys = keys
        self.has_unnamed_raters = False

    def read_record(self, record: JsonObject, left_out: Counter[str]) -> Iterator[JsonObject]:
        facts = plain_values({key: cell for key, cell in record.items() if key not in self.keys})
        for key in self.keys:
            # Two panels, such as experts and a crowd, must not be averaged together.
            panel = f"{key.removesuffix('_annotations')}_" if len(self.keys) > 1 else ""
            for place, entry in enumerate(record[key] or (), 1):
                answers = plain_values(entry)
                names = [answers.pop(rater_key) for rater_key in RATER_KEYS if rater_key in answers]
                rater = names[0] if names else f"place {panel}{place}"
                if answers and not names:
                    self.has_unnamed_raters = True
                if {"criterion", "value"} <= answers.keys():
                    answers = {answers["criterion"]: answers["value"]}
                for criterion, value in answers.items():
                    rating = {"rater": rater, "criterion": f"{panel}{criterion}", "value": value}
                    yield facts | rating
