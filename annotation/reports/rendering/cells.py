"""A table of a report and its cells, apart from any rendering."""

from dataclasses import dataclass

from annotation.reports.wording.phrases import Style, written

UNDEFINED = "–"


@dataclass(frozen=True)
class Number:
    value: float | None
    style: Style = "count"
    low: float | None = None
    high: float | None = None
    why: str | None = None
    strong: bool = False

    @property
    def text(self) -> str:
        return UNDEFINED if self.value is None else written(self.value, self.style)

    @property
    def interval(self) -> str:
        if self.low is None or self.high is None:
            return ""
        ends = (written(end, self.style).removesuffix("%") for end in (self.low, self.high))
        return f"[{', '.join(ends)}]"


Cell = str | Number


@dataclass(frozen=True)
class Table:
    kind: str
    title: str
    header: list[str]
    rows: list[list[Cell]]
    explanation: str = ""
    criterion: str = ""

    @property
    def caption(self) -> str:
        return f"{self.criterion}: {self.title}" if self.criterion else self.title

    @property
    def grid(self) -> list[list[Cell]]:
        return [[*self.header], *self.rows]

    @property
    def numeric(self) -> list[bool]:
        return [isinstance(cell, Number) for cell in self.rows[0]]

    @property
    def note(self) -> str:
        cells = [cell for row in self.rows for cell in row if isinstance(cell, Number)]
        reasons = dict.fromkeys(cell.why for cell in cells if cell.why)
        missing = f"Not given where {'; or where '.join(reasons)}." if reasons else ""
        return f"{self.explanation} {missing}".strip()
