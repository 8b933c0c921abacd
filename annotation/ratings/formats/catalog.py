"""The formats of ratings file, for commands, pages and the API alike."""

from annotation.ratings.formats import label_studio, mturk, rating_lists, table
from annotation.ratings.formats.interface import RatingsFile, RatingsFormat, RatingsTable

# A file goes to the first format that claims it, and the last claims any. These all look at the
# file's tables, so a format that is no table goes above them.
RATINGS_FORMATS: dict[str, RatingsFormat] = {
    "label-studio": label_studio,
    "rating-lists": rating_lists,
    "mturk": mturk,
    "table": table,
}


def read_file(source: RatingsFile) -> list[RatingsTable]:
    format = next(format for format in RATINGS_FORMATS.values() if format.is_mine(source))
    return format.read(source)
