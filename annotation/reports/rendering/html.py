"""The report as a fragment for the site's page, and as one self-contained file."""

import base64
import re
from html import escape
from pathlib import Path

from django.template import Context, Engine
from django.utils.safestring import SafeString

import evalplatform
from annotation.reports.rendering.cells import Cell, Table
from annotation.reports.rendering.charts import Chart, outcome_charts
from annotation.reports.rendering.tables import outcome_tables, overview, rater_tables
from annotation.reports.report import Outcome, Report
from annotation.reports.wording.methods import paragraph
from annotation.reports.wording.phrases import headline, simulation_notice

TEMPLATES = Path(__file__).parent / "templates"
STYLESHEET = Path(evalplatform.__file__).parent / "static" / "report.css"
ENGINE = Engine(dirs=[str(TEMPLATES)])
SHOWN_ROWS = 200
UNFOLDED_ROWS = 6
SHOWN_CHARACTERS = 600

Part = dict[str, object]


def render_body(report: Report) -> str:
    """`<div class="report">`, with no h1, script or inline style. It needs report.css."""
    return ENGINE.get_template("report.html").render(_context(report))


def render(report: Report) -> str:
    context = _context(report)
    context["styles"] = [path.read_text("utf-8") for path in (TEMPLATES / "page.css", STYLESHEET)]
    return ENGINE.get_template("page.html").render(context)


def _context(report: Report) -> Context:
    # Only text goes in: to write a number, Django would want its settings.
    verdicts = len(report.outcomes)
    return Context(
        {
            "report": report,
            "notice": simulation_notice(report),
            "headline": headline(report),
            "verdicts": [verdict.partition(". ") for verdict in report.summary[:verdicts]],
            "remarks": report.summary[verdicts:],
            "about": list(report.about.items()),
            "overview": [*map(_table, overview(report))],
            "outcomes": [_outcome(report, each) for each in report.outcomes if each.systems],
            "raters": [*map(_table, rater_tables(report))],
            "methods": paragraph(report),
        }
    )


def _outcome(report: Report, outcome: Outcome) -> Part:
    return {
        "title": outcome.title,
        "wording": getattr(outcome, "wording", "The share of units that pass every question."),
        "charts": [*map(_chart, outcome_charts(report, outcome))],
        "tables": [*map(_table, outcome_tables(report, outcome))],
    }


def _chart(chart: Chart) -> Part:
    source = "data:image/svg+xml;base64," + base64.b64encode(chart.render("svg")).decode()
    return {"caption": chart.caption, "alt": chart.alt, "source": source}


def _table(table: Table) -> Part:
    # Rows are joined here, as a template takes a second for a few thousand cells.
    rows = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in table.rows[:SHOWN_ROWS])
    more = len(table.rows) - SHOWN_ROWS
    return {
        "title": table.title,
        "caption": table.caption,
        "header": list(zip(table.header, table.numeric, strict=True)),
        "rows": SafeString(rows),
        "note": table.note,
        "more": f"{more:,} more rows are in the CSV and XLSX exports." if more > 0 else "",
        "unfolded": table.kind == "pairs" and len(table.rows) <= UNFOLDED_ROWS,
    }


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        text = escape(cell[:SHOWN_CHARACTERS] + "…" * (len(cell) > SHOWN_CHARACTERS))
        marked = re.sub(r"&lt;(pre|event)&gt;\s*(.*?)\s*&lt;/\1&gt;", r"<u>\2</u>", text)
        return f'<td dir="auto">{marked}</td>'
    text = f"<strong>{escape(cell.text)}</strong>" if cell.strong else escape(cell.text)
    interval = f" <small>{cell.interval}</small>" if cell.interval else ""
    return f'<td class="number">{text}{interval}</td>'
