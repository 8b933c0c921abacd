"""From ratings to a report."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from annotation.ratings.coding import NO_SYSTEM, Ratings, code_ratings
from annotation.ratings.options import Options, ScaleOptions
from annotation.ratings.reading import read_ratings
from annotation.reports.computing.criteria import pooled_agreement, report_criterion
from annotation.reports.computing.outcomes import Analysis
from annotation.reports.computing.raters import RaterAnalysis
from annotation.reports.rendering.archive import open_archive
from annotation.reports.rendering.datasheet import ABOUT_PEOPLE
from annotation.reports.report import Caution, Counts, Report, Settings
from annotation.reports.wording.phrases import counted, joined, marked, simulation_notice
from annotation.reports.wording.summary import design_warnings, summarise
from annotation.rubrics import Rubric
from evalplatform.core.errors import validate
from evalplatform.files.file import File
from evalplatform.stats.resampling import RESAMPLES

VERSION = 2  # raise it when a change to the methods changes a figure


def build_report(
    ratings: pd.DataFrame,
    rubric: Rubric | None = None,
    *,
    title: str = "",
    resample: str = "input",
    seed: int = 0,
    about: Mapping[str, str] | None = None,
    metrics: Mapping[str, Mapping[str, Mapping[str, float]]] | None = None,
    scales: ScaleOptions | None = None,
    differences: Sequence[float] = (),
    missing_outputs: Mapping[str, int] | None = None,
) -> Report:
    """The report on a table with the columns of a ratings file (see docs/formats.md).

    `about` holds facts to show, by label. `metrics` is metric -> system -> item -> value.
    `differences` are those for which to say how many inputs are needed. `missing_outputs` says
    for how many inputs a system gave no output. With no rubric, a built-in one is taken if the
    ratings fit it. With no ratings, this raises UserError.
    """
    values = {"title": title, "resample": resample, "seed": seed}
    extras = {
        "about": about,
        "metrics": metrics,
        "scales": scales,
        "differences": differences,
        "missing_outputs": missing_outputs,
    }
    given = values | {name: value for name, value in extras.items() if value}
    settings = validate(Settings, given, "The report's settings")
    # The rubric is taken as it is: a caller may have cut it down to some of its questions.
    return _build(ratings, settings.model_copy(update={"rubric": rubric}))


def report_files(files: Sequence[File], options: Options | None = None, **given: object) -> Report:
    """The report on ratings files, or on a report's own zip.

    The keywords are `build_report`'s, with `rubric`. They override the settings in a zip.
    """
    options, stored = options or Options(), Settings()
    if len(files) == 1 and (archive := open_archive(files[0])):
        files, stored = [archive[0]], archive[1]
        options = options.model_copy(update={"keep_names": True})
    else:
        stored = Settings(title=joined([file.name for file in files], 3))
    read = read_ratings(files, options)
    scales = options.model_dump(include=set(ScaleOptions.model_fields), exclude_defaults=True)
    values = dict(stored) | {
        "scales": dict(stored.scales) | scales,
        "metrics": stored.metrics | read.metrics,
        "notes": list(dict.fromkeys(stored.notes + read.notes)),
    }
    return _build(read.table, validate(Settings, values | given, "The report's settings"))


def _build(table: pd.DataFrame, settings: Settings) -> Report:
    ratings = code_ratings(table, settings.rubric, settings.scales)
    if ratings.simulated_rows:
        about = {label: fact for label, fact in settings.about.items() if label not in ABOUT_PEOPLE}
        settings = settings.model_copy(update={"simulated": True, "about": about})
    analysis, raters = Analysis(ratings, settings), RaterAnalysis(ratings)
    criteria = {}
    for criterion in ratings.criteria:
        votes = analysis.deciding(criterion)
        scored = analysis.score(criterion, votes)
        cohen = raters.add(criterion, scored)
        criteria[criterion.key] = report_criterion(analysis, criterion, votes, scored, cohen)
    people = raters.reports()
    used = {
        name: len(np.unique(np.concatenate([getattr(c.ratings, name) for c in ratings.criteria])))
        for name in ("item", "rater")
    }
    counts = Counts(
        len(table),
        sum(criterion.ratings for criterion in criteria.values()),
        used["item"],
        len({system for criterion in criteria.values() for system in criterion.systems}),
        used["rater"],
        ratings.left_out,
    )
    report = Report(
        title=marked(settings.title or "Ratings", settings.simulated),
        simulated=settings.simulated,
        signature=_signature(ratings, settings),
        summary=[],
        warnings=[],
        notes=[*settings.notes, *_notes(ratings), *raters.notes],
        about=settings.about,
        counts=counts,
        criteria=criteria,
        all_good=analysis.all_good(),
        pooled_agreement=pooled_agreement(ratings, settings.seed),
        raters=people,
        settings=settings,
        source=ratings,
    )
    warnings = [*raters.warnings, *design_warnings(report)]
    if report.simulated:
        warnings.insert(0, Caution("simulated", simulation_notice(report)))
    return replace(report, summary=summarise(report), warnings=warnings)


def _notes(ratings: Ratings) -> Iterator[str]:
    if ratings.rubric and ratings.rubric_fitted:
        yield f"The ratings fit the built-in rubric “{ratings.rubric.name}”, so it is used."
    guessed: dict[str, list[str]] = {}
    for criterion in ratings.criteria:
        if criterion.scale.source == "values" and not criterion.scale.comparison:
            guessed.setdefault(criterion.scale.level, []).append(criterion.key)
    for level, keys in guessed.items():
        yield f"No level was declared for {joined(keys)}. From the values, it is taken as {level}."
    votes = [part for c in ratings.criteria for part in (c.ratings.system, c.ratings.rival)]
    unrated = set(ratings.systems) - {
        ratings.systems[s] for s in np.unique(np.concatenate(votes)) if s >= 0
    }
    unrated |= set(ratings.table["criterion"].cat.categories) - {c.key for c in ratings.criteria}
    if unrated := unrated - {"", NO_SYSTEM}:
        yield f"There is no rating that counts for {joined(sorted(unrated))}."
    if ratings.left_out:
        causes = [f"{count:,} {cause}" for cause, count in ratings.left_out.items()]
        yield f"Not counted as ratings, of {counted(len(ratings.table), 'row')}: {joined(causes)}."
    if rulings := sum(len(criterion.rulings) for criterion in ratings.criteria):
        yield f"System figures use {counted(rulings, 'adjudicated answer')}; agreement does not."


def _signature(ratings: Ratings, settings: Settings) -> str:
    """Enough to tell whether two reports are of the same ratings, made in the same way."""
    digest = hashlib.sha256(repr((ratings.items, ratings.systems)).encode())
    for criterion in ratings.criteria:
        scale = criterion.scale
        digest.update(repr((criterion.key, scale.values, scale.higher_is_better)).encode())
        for votes in (criterion.ratings, criterion.rulings):
            rows = np.array([votes.item, votes.system, votes.rival, votes.label], "<i8")
            digest.update(rows[:, np.lexsort(rows)].tobytes())
    rubric = ratings.rubric
    parts = {
        "report": VERSION,
        "rubric": f"{rubric.name}.{rubric.version}" if rubric else "none",
        "level": "+".join(dict.fromkeys(c.scale.level for c in ratings.criteria)),
        "resample": settings.resample,
        "n": RESAMPLES,
        "seed": settings.seed,
        "ratings": digest.hexdigest()[:10],
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items())
