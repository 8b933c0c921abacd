"""The ways in which people lay outputs out, each read as rows of item, system and output."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from evalplatform.core.errors import Cure, UserError, quoted
from evalplatform.core.options import OptionGroup
from evalplatform.files.file import File
from evalplatform.files.tables import (
    NOTES,
    OUTPUT_NAMES,
    ROW_NUMBERS,
    SOURCE_NAMES,
    ColumnsError,
    Table,
    column_name,
    is_json,
    is_named_csv,
    read_tables,
)
from generation.systems.inputs import parse_steps

Role = Literal["item", "input", "system", "output"]
# Earlier names win. A "text" is the input beside another output, and otherwise the output.
NAMES: dict[Role, str] = {
    "item": f"item item_id id input_id example_id doc_id {ROW_NUMBERS}",
    "system": "system system_name system_id model model_name model_id",
    "output": "output prediction decoded hypothesis generation summary translation response "
    + OUTPUT_NAMES,
    "input": f"input source src prompt question article document sentence {SOURCE_NAMES} "
    "title text",
}
REFERENCES = (
    *("references", "reference", "ref", "target", "gold"),
    *(
        f"{kind}_{text}"
        for kind in ("reference", "gold", "target")
        for text in ("text", "summary", "translation", "answer")
    ),
)
INPUT_FILES = ("input", "inputs", "source", "sources", "src", "prompts")
KNOWN = set(" ".join(NAMES.values()).split())
LIST_OF_STEPS = re.compile(r'\[".*"\]', re.DOTALL)
FIGURE = re.compile(r"[-−+]?\d[\d.,]*(e-?\d+)? ?%?")
FOOTER = re.compile(r"(?i)\b(avg|average|mean|median|total|sum|count|min|max|std|stdev|sd)\b")


class Reading(OptionGroup):
    """How to read outputs files, where their names and their columns' names do not tell."""

    columns: dict[Role, str] = {}  # "" for none
    system_columns: list[str] = []  # a table with one column for each system
    inputs_file: str = ""  # among text files, the one that has the inputs


class Row(NamedTuple):
    place: str  # file and line, for messages
    source: str  # the file or sheet
    values: dict[str, Any]  # by role, and any other columns by name


def rows(files: Sequence[File], reading: Reading, notes: list[str]) -> Iterator[Row]:
    """What is left out is said in `notes`."""
    texts = [file for file in files if not is_table(file)]
    if texts and len(texts) < len(files):
        raise UserError(f"{texts[0].name} is plain text. Give either text files or tables.")
    if texts:
        yield from _aligned(texts, reading)
    for number, file in enumerate([] if texts else files, 1):
        for table in open_tables(file, reading, notes):
            yield from _tabled(table, reading, f"{table.name} (file {number})", notes)


def is_table(file: File) -> bool:
    if file.is_zip or is_json(file) or is_named_csv(file):
        return True
    # Excel's "Unicode text" is a table in a .txt file.
    heads = (re.split("[\t,;]", line) for line in file.text[:4096].splitlines()[:5])
    return any(len(KNOWN.intersection(map(column_name, cells))) > 1 for cells in heads)


def open_tables(file: File, reading: Reading, notes: list[str] | None = None) -> list[Table]:
    """The sheets, less those that plainly hold no outputs."""
    named = [*reading.columns.values(), *reading.system_columns]
    known = KNOWN | {column_name(name) for name in named if name}
    tables = read_tables(file, known, as_written=True)
    best = max(tables, key=lambda t: (len(known & t.columns.keys()), len(t.columns), len(t.lines)))
    # A list of the systems, or of their scores, has a system column too.
    telling = (known | best.columns.keys()) - {*NOTES, *NAMES["system"].split()}
    kept = []
    for table in tables:
        if table is best or telling & table.columns.keys() or _is_like(table, best):
            kept.append(table)
        elif notes is not None:
            notes.append(f"{table.name} holds no outputs, and is left out.")
    return kept


def _is_like(table: Table, data: Table) -> bool:
    """Whether it has the shape of outputs, whatever its columns are called."""
    if len(table.columns) == 1:  # with a header or without
        return len(data.lines) - len(table.lines) in (0, 1)
    prose = any(_varies(cells, r"\s") for cells in table.columns.values())
    return prose and 2 * len(table.lines) >= len(data.lines)


def match(table: Table, reading: Reading) -> tuple[dict[Role, str], list[str]]:
    """The column of each role, and the systems' columns if each has its own."""
    wide = [table.find(name) for name in reading.system_columns]
    roles = {role: table.find(name) for role, name in reading.columns.items() if name}
    for role, names in NAMES.items():
        free = table.columns.keys() - {*roles.values(), *wide}
        settled = role in reading.columns or (wide and role in ("system", "output"))
        if not settled and (found := [name for name in names.split() if name in free]):
            roles[role] = found[0]
    if "item" not in reading.columns and roles.get("item") in ROW_NUMBERS.split():
        long = "system" in roles or ("input" in roles and not table.is_unique(roles["input"]))
        if long and table.is_unique(roles["item"]):  # it counts outputs, not inputs
            del roles["item"]
    if wide or "output" in reading.columns:
        return roles, wide
    others = [name for name in table.columns if name not in (*roles.values(), *REFERENCES, *NOTES)]
    prose = [name for name in others if _varies(table.columns[name], r"\s")]
    if (
        "output" not in roles
        and "text" in table.columns
        and (roles.get("input") != "text" or not prose)
    ):
        roles = {role: name for role, name in roles.items() if name != "text"} | {"output": "text"}
    if "system" in roles:
        return roles, []
    if "output" in roles:
        if set(prose) - {roles["output"]}:  # which may be another system's outputs
            del roles["output"]
        return roles, []
    # A column of single words may be a terse system or a fact about the input. So ask.
    unclear = any(_varies(table.columns[name], r"[^\W\d]") for name in others if name not in prose)
    return roles, prose if "input" in roles and len(prose) > 1 and not unclear else []


def _varies(cells: list[Any], pattern: str) -> bool:
    """Whether most cells differ and match. Outputs do, and a topic or a score does not."""
    texts = [text for cell in cells if cell and (text := str(cell).strip())]
    return 2 * len({text for text in texts if re.search(pattern, text)}) > len(texts)


def _body(table: Table, input: str | None, outputs: list[str], notes: list[str]) -> list[int]:
    """The lines above any footer: last rows that have figures under columns of prose."""

    def figures(index: int) -> bool:
        cells = [cell for name in outputs if (cell := table.columns[name][index].strip())]
        return bool(cells) and all(map(FIGURE.fullmatch, cells))

    end = len(table.lines)
    while table.titles and end and figures(end - 1):  # JSON has neither titles nor footers
        end -= 1
    if end == len(table.lines):
        return table.lines
    above = [
        text for name in outputs for cell in table.columns[name][:end] if (text := cell.strip())
    ]
    if 2 * sum(" " in cell or "\n" in cell for cell in above) <= len(above):
        return table.lines
    kept, others = end, [cells for name, cells in table.columns.items() if name not in outputs]
    for index in range(end, len(table.lines)):
        text = table.columns[input][index].strip() if input else ""
        place = f"{table.name}, line {table.lines[index]}"
        label = next((cells[index] for cells in others if FOOTER.search(cells[index])), "")
        is_input = len(text.split()) > 3 or text.endswith("?")
        if label and not is_input:
            notes.append(f"{place} ({quoted(label)}) sums up the rows above, and is left out.")
        elif kept == index and (is_input or any(map(figures, range(end)))):
            kept += 1
        else:
            raise UserError(
                f"{place} has figures under columns of prose. Delete it if it sums them up, or "
                "move it up if these are outputs."
            )
    return table.lines[:kept]


def _tabled(table: Table, reading: Reading, source: str, notes: list[str]) -> Iterator[Row]:
    roles, wide = match(table, reading)
    if not wide and "output" not in roles:
        raise ColumnsError(
            f"{table.name} has the columns {table.listed(table.columns)}. Say which holds the "
            "outputs",
            Cure("reading", "columns", "output"),
            ", or which are systems",
            Cure("reading", "system_columns"),
            ".",
        )
    if "system" in roles and not wide and not {"item", "input"} & roles.keys():
        raise ColumnsError(f"{table.name} needs an item or an input column to line systems up.")
    others = [name for name in table.columns if name not in (*roles.values(), *wide, *NAMES)]
    reference = next((name for name in REFERENCES if name in others), None)
    outputs = wide or [roles["output"]]
    lines = _body(table, roles.get("input"), outputs, notes)
    if table.titles:  # in JSON, a text is a text and a list is a list
        for name in filter(None, {*outputs, reference}):
            table.columns[name] = _with_lists(table.columns[name], table.name, table.lines)
    for index, line in enumerate(lines):
        values = {"system": table.sheet or _stem(table.file), "input": ""}
        values |= {name: table.columns[name][index] for name in others}
        values |= {role: table.columns[name][index] for role, name in roles.items()}
        if reference:
            values["references"] = values.pop(reference)
        if "item" not in roles and (wide or "input" not in roles):
            values["item"] = str(index + 1)
        place = f"{table.name}, line {line}"
        if not wide:
            yield Row(place, source, values)
        for name in wide:
            own = {"system": table.title(name), "output": table.columns[name][index]}
            yield Row(place, source, values | own)


def _with_lists(cells: list[str], source: str, lines: Sequence[int]) -> list[Any]:
    """Read each cell that is a JSON list of texts as steps. Among those, [] has no steps."""
    is_list = [bool(LIST_OF_STEPS.fullmatch(cell.strip())) for cell in cells]
    if not any(is_list):
        return cells
    values: list[Any] = [[] if cell == "[]" else cell for cell in cells]
    mostly_lists = 2 * sum(is_list) > sum(map(bool, cells))
    for index in compress(range(len(cells)), is_list):
        try:
            values[index] = parse_steps(cells[index])
        except ValueError as error:
            if mostly_lists:  # among texts it is one too, such as the code ["a"] + ["b"]
                raise UserError(f"{source}, line {lines[index]}: {error}") from None
    return values


def _aligned(files: Sequence[File], reading: Reading) -> Iterator[Row]:
    """A file for each system, line by line. An empty line is an empty output."""
    lines = [_lines(file) for file in files]
    count = max(map(len, lines))
    for file, own in zip(files, lines, strict=True):
        # Empty lines at the end stand for outputs only if they make up the number exactly.
        if count not in (len(own), len(re.findall(r"\r\n?|\n", file.text))):
            longest = max(zip(files, lines, strict=True), key=lambda pair: len(pair[1]))
            empty = next((n for n, text in enumerate(longest[1], 1) if not text.strip()), None)
            raise UserError(
                f"The files do not line up: {file.name} ends at line {len(own):,}, and "
                f"{longest[0].name} at line {count:,}."
                + f" Its line {empty} is empty."
                * bool(empty)
            )
        own += [text for _, text in islice(file.written_lines(), len(own), count)]
        own += [""] * (count - len(own))
    stems = [_stem(file.name) for file in files]
    if twice := [stem for stem in stems if stems.count(stem) > 1]:
        raise UserError(f"Two files are named “{twice[0]}”. Rename each after its system.")
    if reading.inputs_file and reading.inputs_file not in [file.name for file in files]:
        raise ColumnsError(f"There is no file “{reading.inputs_file}” to take the inputs from.")
    at = next((n for n, file in enumerate(files) if has_inputs(file, reading)), None)
    for number, (file, own) in enumerate(zip(files, lines, strict=True)):
        if number == at:
            continue
        for index, text in enumerate(_with_lists(own, file.name, range(1, count + 1))):
            input = "" if at is None else lines[at][index]
            values = {"item": index + 1, "input": input, "system": _stem(file.name), "output": text}
            yield Row(f"{file.name}, line {index + 1}", f"{file.name} (file {number + 1})", values)


def _lines(file: File) -> list[str]:
    """Give the lines as written, up to the last that is not blank."""
    lines = [text for _, text in file.written_lines()]
    while lines and not lines[-1].strip():
        lines.pop()
    return lines or [""]


def has_inputs(file: File, reading: Reading) -> bool:
    if reading.inputs_file:
        return file.name == reading.inputs_file
    return _stem(file.name).casefold() in INPUT_FILES


def _stem(name: str) -> str:
    return PurePath(name.removesuffix(".gz")).stem
