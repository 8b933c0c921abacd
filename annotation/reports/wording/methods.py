"""A methods paragraph that says what this report did, and nothing that it did not."""

import re
from collections.abc import Iterator

from annotation.reports.report import CriterionReport, Outcome, Report
from annotation.reports.wording.phrases import counted, joined, simulation_notice, written
from evalplatform.stats.resampling import RESAMPLES

INTERVALS = {
    "input": f"95% intervals are from a percentile bootstrap over inputs ({RESAMPLES:,} resamples, "
    "widened for the sample size); they describe these raters, not raters in general",
    "input and rater": "95% intervals use standard errors clustered by both input and rater, with "
    "Student's t and Satterthwaite's degrees of freedom",
    "rating": f"95% intervals are from a percentile bootstrap over single ratings ({RESAMPLES:,} "
    "resamples), which treats ratings as independent",
}
MEASURES = {
    "mean": "the mean over inputs of its mean rating on each",
    "majority share": "the share of its units for which the majority answered yes, a tie counting "
    "half",
    "win share": "the share of its comparisons that it won, a tie counting half",
}
# The facts that a study gives, as “label: text”. The first pattern that fits is taken.
FACTS = {
    r"Recipe of (.+?): (.+)": r"The recipe of \1 was \2.",
    r"Screens rated: (\S+) of \1": r"Every screen was rated (\1 in all).",
    r"Screens rated: (\S+ of \S+)": r"Raters completed \1 screens.",
    r"Raters for each task: 1(, .+|)": r"Each task was assigned to one rater\1.",
    r"Raters for each task: (\d+)(, .+|)": r"Each task was assigned to \1 raters\2.",
    r"Sample: (drawn .+)": r"The inputs were \1.",
    r"Collection: (in .+)": r"Ratings were collected \1.",
    r"Presentation: (in .+)": r"Tasks came \1.",
    r"Training: (practice tasks .+)": r"Raters first did \1.",
    r"Quality checks: up to 1 attention checks a rater, at random places": "Each rater met up to "
    "one attention check, at a random place.",
    r"Quality checks: (up to .+) a rater(.*)": r"Each rater met \1\2.",
    r"Raters excluded: 1": "One rater was excluded.",
    r"Raters excluded: (\d+)": r"We excluded \1 raters.",
    r"Answers without a majority .+ settled: 1": "An adjudicator settled one answer that had no "
    "majority.",
    r"Answers without a majority .+ settled: (\d+)": r"An adjudicator settled \1 answers that had "
    "no majority.",
    r"Inputs that (.+) gave no output for: (\d+)": r"\1 gave no output for \2 of the inputs.",
}


def render(report: Report) -> str:
    return paragraph(report) + "\n"


def paragraph(report: Report) -> str:
    counts, criteria = report.counts, list(report.criteria.values())
    systems = sorted({system for criterion in criteria for system in criterion.systems})
    scales: dict[str, list[str]] = {}
    for criterion in criteria:
        scales.setdefault(scale(criterion), []).append(criterion.title)
    judged = [f"{joined(titles, 20)} ({text})" for text, titles in scales.items()]
    origin, rater, scope = "We collected", "rater", "Raters judged"
    if report.simulated:
        origin, rater, scope = "There are", "simulated rater", "They cover"
    sentences = [
        simulation_notice(report),
        f"{origin} {counted(counts.ratings, 'rating')} from {counted(counts.raters, rater)} "
        f"on the outputs of {counted(counts.systems, 'system')} ({joined(systems, 20)}) for "
        f"{counted(counts.items, 'input')}.",
        f"{scope} {joined(judged, 20)}.",
        *(_sentence(f"{label}: {text.rstrip('.')}") for label, text in report.about.items()),
        aggregation(report),
        inference(report),
        agreement(report),
    ]
    if excluded := counts.left_out.get("excluded"):
        sentences.append(f"We left out {counted(excluded, 'rating')} by excluded raters.")
    sentences.append(f"The analysis is EvalPlatform's ({report.signature}).")
    return " ".join(filter(None, sentences))


def scale(criterion: CriterionReport) -> str:
    labels = criterion.labels
    if criterion.measure == "win share":
        return "a choice between two outputs"
    listed = (
        f"{labels[0]} to {labels[-1]}" if len(labels) > 5 or "…" in labels else "/".join(labels)
    )
    if criterion.level == "nominal" and len(labels) > 5:
        listed = "one of several labels"
    return f"{listed}, {criterion.level}{'' if criterion.higher_is_better else ', lower is better'}"


def aggregation(report: Report) -> str:
    rated = [c for c in report.criteria.values() if any(f.rank for f in c.systems.values())]
    sentences = [
        f"{subject}a system's figure is {MEASURES[measure]}."
        for measure, subject in _cases({c.title: c.measure for c in rated}).items()
    ]
    if rubric := report.source.rubric:
        titles = {question.key: question.title for question in rubric.questions}
        sentences += [
            f"{q.title} counts only the units that the majority did not rule out on "
            f"{titles[q.condition.question]}."
            for q in rubric.questions
            if q.condition and q.aggregation == "majority"
        ]
    if report.all_good:
        sentences.append("All-Good is the share of units that pass every question.")
    return " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)


def inference(report: Report) -> str:
    rated = [o for o in report.outcomes if any(f.rank for f in o.systems.values())]
    sentences = [
        f"{subject}{INTERVALS[method]}."
        for method, subject in _cases({o.title: o.method for o in rated}).items()
    ]
    if rated:
        sentences.append("Near an end of the scale, they reach at least to Wilson's score bound.")
    tests = {o.title: joined(list(_tests(o))) for o in rated if any(_tests(o))}
    sentences += [
        f"{subject}{'d' if subject else 'D'}ifferences were tested by {test}."
        for test, subject in _cases(tests).items()
    ]
    pairs = [pair for outcome in rated for pair in outcome.pairs if pair.p is not None]
    if any(pair.evened_out for pair in pairs):
        sentences.append(
            "Where raters did more of one system than of another, each was given the same weight "
            "in both."
        )
    if floored := sum(pair.p_is_floor for pair in pairs):
        which = (
            "The p-value is" if len(pairs) == 1 else f"In {floored:,} of {len(pairs):,} tests, p is"
        )
        sentences.append(
            f"{which} the least that an exact sign or rank test could give on so few untied inputs."
        )
    if any(len(outcome.pairs) > 1 for outcome in rated):
        sentences.append("Within each criterion, p-values are corrected by Holm's method.")
    return " ".join(sentences)


def _tests(outcome: Outcome) -> Iterator[str]:
    """Name each kind of test that the outcome's pairs had."""
    bases = {pair.basis for pair in outcome.pairs if pair.p is not None and not pair.p_is_floor}
    clustered = " with those errors" if outcome.method == "input and rater" else " over inputs"
    if "strengths" in bases:
        errors = "robust" if outcome.method == "rating" else "cluster-robust"
        yield f"comparing Bradley-Terry strengths, whose intervals are from {errors} errors"
    if outcome.method == "rating" and bases - {"strengths"}:
        yield "t-tests over single ratings"
    else:
        if "paired" in bases:
            yield f"paired t-tests{clustered}"
        if "unpaired" in bases:
            yield f"Welch's unpaired t-tests{clustered}, for systems with few inputs in common"


def agreement(report: Report) -> str:
    figures = [
        f"{written(alpha, 'coefficient')} for {criterion.title} ({criterion.level})"
        for criterion in report.criteria.values()
        if (alpha := criterion.agreement.krippendorff_alpha.value) is not None
    ]
    if not figures:
        return "Agreement between raters could not be measured."
    sentence = f"Krippendorff's α on the raw ratings was {joined(figures, 20)}."
    pooled = report.pooled_agreement
    if pooled and pooled.fleiss_kappa.value is not None and pooled.pairwise.value is not None:
        form = f" ({pooled.kappa_form})" if "Gwet" in pooled.kappa_form else ""
        sentence += (
            f" Over all criteria, pairwise agreement was {written(pooled.pairwise.value, 'share')} "
            f"and Fleiss's κ{form} was {written(pooled.fleiss_kappa.value, 'coefficient')}."
        )
    return sentence


def _sentence(fact: str) -> str:
    for pattern, sentence in FACTS.items():
        if found := re.fullmatch(pattern, fact):
            return found.expand(sentence)
    return f"{fact}."


def _cases(by_title: dict[str, str]) -> dict[str, str]:
    """Each value, with words that say which criteria have it unless all do."""
    values = dict.fromkeys(by_title.values())
    return {
        value: f"For {joined([t for t, v in by_title.items() if v == value], 20)}, "
        if len(values) > 1
        else ""
        for value in values
    }
