"""Any table of CSV, XLSX or JSON records, long or wide."""

from annotation.ratings.formats.interface import RatingsFile, RatingsTable


def is_mine(source: RatingsFile) -> bool:
    return True


def read(source: RatingsFile) -> list[RatingsTable]:
    return [RatingsTable(table) for table in source.tables]
