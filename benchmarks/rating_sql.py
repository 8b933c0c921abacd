"""CPU time of each piece of raw SQL in annotation/, against its ORM form.

python -m benchmarks.rating_sql
"""

import tempfile
from pathlib import Path

from benchmarks.installation import Installation

TASKS = 2_000
RATERS = 20
RATINGS_STORED = 50_000  # about half of the study


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(Path(folder))
        site.create_study(TASKS)
        site.invite(RATERS)
        site.store_ratings(RATINGS_STORED)
        code = f"from benchmarks.sql_timing import compare; compare({site.study!r})"
        print(site.python(code), end="")


if __name__ == "__main__":
    main()
