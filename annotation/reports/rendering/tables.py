"""The report's figures as tables, which every rendering but JSON is made from."""

from collections.abc import Iterator
from dataclasses import replace

from annotation.reports.rendering.cells import Cell, Number, Table
from annotation.reports.report import CriterionReport, Outcome, Report
from annotation.reports.wording.phrases import Style, marked, styles
from evalplatform.stats.agreement import Agreement
from evalplatform.stats.pairs import Finding, Pair
from evalplatform.stats.votes import Estimate


def all_tables(report: Report) -> list[Table]:
    return [
        *overview(report),
        *(table for outcome in report.outcomes for table in outcome_tables(report, outcome)),
        *rater_tables(report),
    ]


def overview(report: Report) -> list[Table]:
    return _shown(report, [_results(report), _agreement(report)])


def outcome_tables(report: Report, outcome: Outcome) -> list[Table]:
    tables = [_systems(outcome), _pairs(outcome), _scopes(outcome), *_breakdowns(outcome)]
    tables += [_power(outcome), _correlations(outcome)]
    if isinstance(outcome, CriterionReport):
        tables += [_distribution(outcome), _position(outcome), _disputes(outcome)]
    return _shown(report, tables)


def rater_tables(report: Report) -> list[Table]:
    timed = any(rater.total_seconds is not None for rater in report.raters.values())
    rows: list[list[Cell]] = [[name, Number(r.ratings)] for name, r in report.raters.items()]
    header = ["Rater", "Ratings"]
    if timed:
        header += ["Screens", "Minutes", "Median seconds a screen"]
        for row, rater in zip(rows, report.raters.values(), strict=True):
            minutes = rater.total_seconds and rater.total_seconds / 60
            row += [
                Number(rater.screens),
                Number(minutes, "time"),
                Number(rater.median_seconds, "time"),
            ]
    tables = [Table("raters", "Work done", header, rows)]
    for key, criterion in report.criteria.items():
        tables += [_habits(report, key), _cohen(criterion)]
    return _shown(report, tables)


def _shown(report: Report, tables: list[Table]) -> list[Table]:
    return [replace(t, title=marked(t.title, report.simulated)) for t in tables if t.rows]


def _number(estimate: Estimate, style: Style) -> Number:
    return Number(estimate.value, style, estimate.low, estimate.high, estimate.why)


def _figure(outcome: Outcome, system: str) -> Number:
    if (figure := outcome.systems.get(system)) is None:
        return Number(None, why="a system has no rating that counts")
    strong = _is_best(outcome, system) and not outcome.is_by_strength
    return Number(figure.mean, styles(outcome)[0], figure.low, figure.high, figure.why, strong)


def _strength(outcome: Outcome, system: str) -> Number:
    if system not in outcome.strengths:
        return Number(None, why="a system has no rating that counts")
    strong = _is_best(outcome, system) and outcome.is_by_strength
    return replace(_number(outcome.strengths[system], "number"), strong=strong)


def _is_best(outcome: Outcome, system: str) -> bool:
    rank = outcome.systems[system].rank
    return bool(outcome.pairs and rank and rank.worst == 1)


def _results(report: Report) -> Table:
    outcomes = [o for o in report.outcomes if any(f.mean is not None for f in o.systems.values())]
    systems = dict.fromkeys(system for outcome in outcomes for system in outcome.systems)
    header, columns = ["System"], []
    for outcome in outcomes:
        title = outcome.title + ("" if outcome.higher_is_better else " (lower is better)")
        if outcome.is_by_strength:
            header.append(f"{title}, strength")
            columns.append([_strength(outcome, system) for system in systems])
        header.append(title)
        columns.append([_figure(outcome, system) for system in systems])
    measures = " or ".join(dict.fromkeys(f"{outcome.measure}s" for outcome in outcomes))
    sentences = [f"{measures.capitalize()}, with 95% intervals."]
    if "majority" in measures:
        sentences.append("A majority share is the share of units whose majority says yes.")
    if any(outcome.is_by_strength for outcome in outcomes):
        sentences.append("A win share depends on the opponents, and a strength allows for them.")
    if any(cell.strong for column in columns for cell in column):
        sentences.append("Bold is clearly better than every other system.")
    rows: list[list[Cell]] = [list(row) for row in zip(systems, *columns, strict=True)]
    return Table("results", "Results", header, rows, " ".join(sentences))


def _agreement(report: Report) -> Table:
    entries: list[tuple[str, str, Agreement | None]] = []
    for c in report.criteria.values():
        entries += [
            (c.title, c.level, c.agreement),
            (f"{c.title}, with excluded raters", c.level, c.agreement_with_excluded),
            (f"{c.title}, coded by position", c.level, c.agreement_by_position),
        ]
    if (pooled := report.pooled_agreement) and pooled.pairable_units:
        entries.append(("All criteria", entries[0][1], pooled))
    measured = any(found and found.pairable_units for *_, found in entries)
    rows: list[list[Cell]] = [
        [
            *(title, level, Number(found.pairable_units)),
            _number(found.krippendorff_alpha, "coefficient"),
            _number(found.fleiss_kappa, "coefficient"),
            _number(found.gwet_ac1, "coefficient"),
            _number(found.pairwise, "share"),
        ]
        for title, level, found in entries
        if found and measured
    ]
    explanation = "On units with two ratings or more, with 95% intervals. Only α uses the level."
    if any(found and found.pairable_units and "Gwet" in found.kappa_form for *_, found in entries):
        explanation += " Where units have unequal numbers of ratings, κ is Gwet's generalised form."
    header = ["Criterion", "Level", "Units", "Krippendorff's α", "Fleiss's κ", "Gwet's AC1"]
    return Table("agreement", "Agreement", [*header, "Pairwise"], rows, explanation)


def _systems(outcome: Outcome) -> Table:
    counted = "Units" if outcome.measure == "majority share" else "Ratings"
    columns: dict[str, list[Cell]] = {
        "System": [*outcome.systems],
        outcome.measure.capitalize(): [_figure(outcome, name) for name in outcome.systems],
        "Inputs": [Number(figure.items) for figure in outcome.systems.values()],
        counted: [Number(figure.ratings) for figure in outcome.systems.values()],
    }
    explanation = ""
    across = [figure.across_raters or Estimate() for figure in outcome.systems.values()]
    if outcome.method == "input" and any(each.low is not None for each in across):
        columns["Across raters"] = [_number(each, styles(outcome)[0]) for each in across]
        explanation += "The interval across raters also allows for other raters like these. "
    if isinstance(outcome, CriterionReport) and (shares := outcome.majority_shares):
        title = f"Majority says {outcome.labels[1]}"
        columns[title] = [_number(shares[name], "share") for name in outcome.systems]
    if outcome.strengths:
        columns["Strength"] = [_strength(outcome, name) for name in outcome.systems]
        explanation += "Strengths are Bradley-Terry log-odds. A tie is half a win. "
    if len(outcome.pairs) > 1:
        ranks = [figure.rank for figure in outcome.systems.values() if figure.rank]
        columns["Rank"] = [
            f"{r.best}–{r.worst}" if r.best < r.worst else str(r.best) for r in ranks
        ]
        columns["Group"] = [Number(rank.group) for rank in ranks]
        explanation += "Each system of a group is clearly better than all those of later groups."
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table("systems", "Systems", [*columns], rows, explanation.strip(), outcome.title)


def _pairs(outcome: Outcome) -> Table:
    style = styles(outcome)[1]
    rows: list[list[Cell]] = [
        [
            *(pair.a, pair.b, Number(pair.difference, style, pair.low, pair.high, pair.why)),
            Number(pair.p_holm, "p", strong=pair.better is not None),
            *map(Number, (pair.shared_items, pair.wins, pair.ties, pair.losses)),
        ]
        for pair in outcome.pairs
    ]
    header = ["A", "B", "A − B", "p (Holm)", "Inputs", "Wins", "Ties", "Losses"]
    sentences = ["Wins and losses are A's, on the inputs that both have. Bold is below 0.05."]
    if outcome.is_by_strength:
        sentences.append("A difference is the lead in win share that the two strengths predict.")
    elif outcome.measure == "win share":
        sentences.append("Only the two systems' comparisons with each other count.")
    elif any(pair.basis == "unpaired" for pair in outcome.pairs):
        header.append("Compared")
        for row, pair in zip(rows, outcome.pairs, strict=True):
            row.append(pair.basis)
        sentences.append("An unpaired difference uses all of each system's inputs.")
    else:
        sentences.append("A difference uses only those inputs too.")
    if style == "points":
        sentences.append("Differences are in percentage points.")
    return Table("pairs", "Differences", header, rows, " ".join(sentences), outcome.title)


def _scopes(outcome: Outcome) -> Table:
    """Set each difference for these raters beside the same one for raters like them."""

    def cells(pair: Pair, finding: Finding) -> list[Cell]:
        return [
            Number(pair.difference, styles(outcome)[1], finding.low, finding.high, finding.why),
            Number(finding.p_holm, "p", strong=finding.better is not None),
        ]

    rows: list[list[Cell]] = [
        [pair.a, pair.b, *cells(pair, pair.these_raters), *cells(pair, pair.across_raters)]
        for pair in outcome.pairs
        if pair.these_raters.p is not None and pair.across_raters.p is not None
    ]
    header = ["A", "B", "These raters", "p, these raters", "Across raters", "p, across raters"]
    workload = outcome.workload
    explanation = (
        "A − B, with p corrected by Holm's method. The first interval allows for other inputs, and "
        f"the second also for other raters. The {workload.raters:,} raters are worth "
        f"{workload.effective:.1f} equally busy ones, so the verdict uses the "
        f"{'first' if outcome.method == 'input' else 'second'}."
    )
    title = "These raters, and raters like them"
    return Table("across raters", title, header, rows, explanation, outcome.title)


def _breakdowns(outcome: Outcome) -> Iterator[Table]:
    place = {(pair.a, pair.b): index for index, pair in enumerate(outcome.pairs)}
    for column, groups in outcome.breakdowns.items():
        found = [(name, record) for name, records in groups.items() for record in records]
        rows: list[list[Cell]] = [
            [record.a, record.b, name, *map(Number, (record.wins, record.ties, record.losses))]
            for name, record in sorted(found, key=lambda entry: place[entry[1].a, entry[1].b])
        ]
        header = ["A", "B", "Group", "Wins", "Ties", "Losses"]
        explanation = "Wins and losses are A's. These counts are not tested."
        yield Table("breakdowns", f"Wins by {column}", header, rows, explanation, outcome.title)


def _power(outcome: Outcome) -> Table:
    power, style = outcome.power, styles(outcome)[1]
    rows: list[list[Cell]] = [
        [
            Number(need.difference, style),
            Number(need.inputs, why=need.why),
            Number(need.more_inputs),
        ]
        for need in power.needs
    ]
    explanation = "For an 80% chance that a typical pair is told apart after Holm's correction."
    if power.smallest_difference is not None:
        explanation += " The first row is the smallest difference that this study could have seen."
        rows.insert(0, [Number(power.smallest_difference, style), Number(power.inputs), Number(0)])
    header = ["True difference" + (" in points" if style == "points" else ""), "Inputs needed"]
    return Table("power", "Power", [*header, "More inputs"], rows, explanation, outcome.title)


def _correlations(outcome: Outcome) -> Table:
    rows: list[list[Cell]] = [
        [
            *(name, Number(found.outputs)),
            *(
                _number(e, "coefficient")
                for e in (found.pearson, found.spearman, found.system_kendall)
            ),
        ]
        for name, found in outcome.correlations.items()
    ]
    header = ["Metric", "Outputs", "Pearson", "Spearman", "Kendall, by system"]
    return Table("metrics", "Automatic metrics", header, rows, criterion=outcome.title)


def _distribution(criterion: CriterionReport) -> Table:
    counts = criterion.labels_given
    rows: list[list[Cell]] = [
        [name, *(Number(count / sum(row.values()), "share") for count in row.values())]
        for name, row in counts.items()
    ]
    header = ["System", *next(iter(counts.values()), ())]
    return Table("labels", "Labels given", header, rows, criterion=criterion.title)


def _position(criterion: CriterionReport) -> Table:
    rows: list[list[Cell]] = []
    if bias := criterion.position_bias:
        rows.append(["Shown first", _number(bias.first, "share"), Number(bias.p, "p")])
    explanation = "Of the choices that were not ties. With no bias, it is a half."
    return Table(
        "position", "Position", ["Side", "Chosen", "p"], rows, explanation, criterion.title
    )


def _disputes(criterion: CriterionReport) -> Table:
    disputes = criterion.disputes
    columns = {
        "Input": [dispute.input or dispute.item for dispute in disputes],
        "System": [", ".join(dispute.systems) for dispute in disputes],
        "Unit": [dispute.unit for dispute in disputes],
        "Text": [dispute.text for dispute in disputes],
        "Answers": [", ".join(dispute.answers) for dispute in disputes],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    rows: list[list[Cell]] = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table("disputes", "Most disagreement", [*columns], rows, criterion=criterion.title)


def _habits(report: Report, key: str) -> Table:
    criterion = report.criteria[key]
    parts = {name: r.criteria[key] for name, r in report.raters.items() if key in r.criteria}
    rows: list[list[Cell]] = [
        [
            *(name, Number(part.ratings), _number(part.leniency, "number")),
            *(_number(part.agreement, "share"), _number(part.shift, styles(criterion)[1])),
            "yes" if part.changes_leader else "no",
        ]
        for name, part in parts.items()
    ]
    header = ["Rater", "Ratings", "Leniency", "Agreement", "Shift", "Changes the leader"]
    explanation = (
        "Leniency is a rater's answer less the others' mean on the same unit. Shift is the most "
        "that any system's figure moves without that rater."
    )
    return Table(
        "habits", "Each rater against the rest", header, rows, explanation, criterion.title
    )


def _cohen(criterion: CriterionReport) -> Table:
    rows: list[list[Cell]] = [
        [p.a, p.b, Number(p.shared), Number(p.agreement, "share"), _number(p.kappa, "coefficient")]
        for p in criterion.cohen_kappa
    ]
    header = ["Rater", "Other rater", "Units", "Agreement", "Cohen's κ"]
    return Table("rater pairs", "Pairs of raters", header, rows, criterion=criterion.title)
