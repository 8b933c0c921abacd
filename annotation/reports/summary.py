"""The report in plain sentences, and warnings about its design."""

from collections.abc import Iterator

from annotation.reports.report import Caution, CriterionReport, Outcome, Report
from annotation.reports.wording import counted, gap, joined, styles, written
from evalplatform.stats.inference import MANY_RATERS
from evalplatform.stats.pairs import SIGNIFICANCE, Pair

FEW_INPUTS = 20
# Krippendorff's own thresholds.
RELIABLE, TENTATIVE = 0.8, 0.667


def summarise(report: Report) -> list[str]:
    return [
        *map(verdict, report.outcomes),
        *_agreement(list(report.criteria.values())),
        *_scope(report),
    ]


def verdict(outcome: Outcome) -> str:
    means = {name: f.mean for name, f in outcome.systems.items() if f.mean is not None}
    title = outcome.title if outcome.higher_is_better else f"{outcome.title} (lower is better)"
    if not outcome.systems:
        return f"{title}: there is nothing to count yet."
    if not means:
        return f"{title}: the labels have no order, so they are counted and not averaged."
    style, first = styles(outcome)[0], next(iter(means))
    shown = {name: written(mean, style) for name, mean in means.items()}
    if len(means) == 1:
        figure = outcome.systems[first]
        interval = ""
        if figure.low is not None and figure.high is not None:
            interval = (
                f" (95% interval {written(figure.low, style)} to {written(figure.high, style)})"
            )
        return f"{title}: the {outcome.measure} of {first} is {shown[first]}{interval}."
    if len(means) == 2:
        return f"{title}: {_two(outcome, outcome.pairs[0], shown)}"
    beaten = [pair.b for pair in outcome.pairs if pair.a == first == pair.better]
    close = [name for name in means if name != first and name not in beaten]
    clear = sum(pair.better is not None for pair in outcome.pairs)
    level = [name for name in means if shown[name] == shown[first]]
    best = f"The best {outcome.measure} is {first}'s, {shown[first]}."
    if len(level) > 1:
        best = f"The best {outcome.measure}, {shown[first]}, is shared by {joined(level)}."
    if not clear:
        return f"{title}: no system is clearly better than another. {best}{_reach(outcome)}"
    told = f"Of {len(outcome.pairs):,} pairs of systems, {clear:,} can be told apart."
    if close:
        return f"{title}: {first} leads, but not clearly over {joined(close)}. {best} {told}"
    return f"{title}: {first} is better than every other system. {best} {told}"


def design_warnings(report: Report) -> Iterator[Caution]:
    if repeated := report.counts.left_out.get("repeated"):
        message = (
            f"Left out {counted(repeated, 'row')} with a rating that another row already gave."
        )
        yield Caution("duplicate-rows", message)
    if report.settings.resample == "rating":
        yield Caution(
            "rating-resampling",
            "Single ratings are resampled, as in the DiP paper. Ratings of one input are not "
            "independent, so these intervals are usually too narrow and the p-values too small.",
        )
    figures = [figure for outcome in report.outcomes for figure in outcome.systems.values()]
    if (fewest := min(figure.items for figure in figures)) < FEW_INPUTS:
        message = f"Some figures rest on {counted(fewest, 'input')}, so their intervals are rough."
        yield Caution("few-inputs", message)
    for outcome in report.outcomes:
        if any(
            pair.shared_items < max(outcome.systems[name].items for name in (pair.a, pair.b))
            for pair in outcome.pairs
            if outcome.measure != "win share"
        ):
            yield Caution(
                "unshared-inputs",
                f"On “{outcome.title}”, not all systems were rated on the same inputs. A "
                "difference uses only the inputs that both have, so it need not equal the gap "
                "between their figures.",
            )
            break
    for criterion in report.criteria.values():
        bias = criterion.position_bias
        if bias and bias.first.value is not None and bias.p is not None and bias.p < SIGNIFICANCE:
            yield Caution(
                "position-bias",
                f"On “{criterion.title}”, the side shown first was chosen "
                f"{written(bias.first.value, 'share')} of the time ({_p(bias.p)}). Check that "
                "each system was shown first equally often.",
            )
    if undecided := [
        f"{c.undecided:,} on “{c.title}”" for c in report.criteria.values() if c.undecided
    ]:
        message = f"Units with no majority count half until adjudicated: {joined(undecided)}."
        yield Caution("no-majority", message)


def _two(outcome: Outcome, pair: Pair, shown: dict[str, str]) -> str:
    figures = f"{shown[pair.a]} for {pair.a} against {shown[pair.b]} for {pair.b}"
    if pair.difference is None or pair.low is None or pair.high is None or pair.p_holm is None:
        return f"nothing can be concluded yet. The {outcome.measure} is {figures}, but {pair.why}."
    style = styles(outcome)[1]
    same = all(figure.items == pair.shared_items for figure in outcome.systems.values())
    where = "" if same else " on their shared inputs"
    evidence = (
        f"The {outcome.measure} is {figures}, a difference{where} of "
        f"{gap(pair.difference, outcome)} (95% interval {written(pair.low, style)} to "
        f"{written(pair.high, style)}, {_p(pair.p_holm)})."
    )
    if pair.better is None:
        return f"neither system is clearly better. {evidence}{_reach(outcome)}"
    return (
        f"{pair.better} is better. {evidence} Of {counted(pair.shared_items, 'input')}, "
        f"{pair.a} wins {pair.wins:,}, ties {pair.ties:,} and loses {pair.losses:,}."
    )


def _p(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{written(p, 'p')}"


def _reach(outcome: Outcome) -> str:
    smallest = outcome.power.smallest_difference
    if smallest is None:
        return " There are too few inputs to show any difference." * bool(outcome.power.needs)
    return f" A true difference under {gap(smallest, outcome)} could easily have been missed."


def _agreement(criteria: list[CriterionReport]) -> Iterator[str]:
    bands: dict[str, list[str]] = {"high": [], "moderate": [], "low": []}
    unknown: dict[str | None, list[str]] = {}
    skewed = []
    for criterion in criteria:
        agreement = criterion.agreement
        if (alpha := agreement.krippendorff_alpha.value) is None:
            unknown.setdefault(agreement.krippendorff_alpha.why, []).append(criterion.title)
            continue
        band = "high" if alpha >= RELIABLE else "moderate" if alpha >= TENTATIVE else "low"
        bands[band].append(f"{criterion.title} (α = {written(alpha, 'coefficient')})")
        kappa = agreement.fleiss_kappa.value or 0
        pairwise, ac1 = agreement.pairwise.value or 0, agreement.gwet_ac1.value or 0
        if band == "low" and pairwise >= 0.7 and ac1 - max(alpha, kappa) > 0.3:
            skewed.append(
                f"On “{criterion.title}”, raters match {written(pairwise, 'share')} of the time, "
                "yet κ and α are low. Most answers have one label, so these two expect many "
                f"matches by chance; Gwet's AC1 ({written(ac1, 'coefficient')}) does not."
            )
    if parts := [f"{band} on {joined(titles)}" for band, titles in bands.items() if titles]:
        yield f"Agreement between raters is {'; '.join(parts)}."
    yield from skewed
    for why, titles in unknown.items():
        yield f"α is undefined on {joined(titles)}: {why}."


def _scope(report: Report) -> Iterator[str]:
    criteria = [c for c in report.criteria.values() if c.systems]
    few = [c.title for c in criteria if c.raters < MANY_RATERS]
    if report.settings.resample == "rating" or report.simulated:
        return
    if not few:
        yield "The systems' intervals allow for both other inputs and other raters like these."
        return
    who = "this one rater" if report.counts.raters == 1 else f"these {report.counts.raters} raters"
    subject = f"These results are about {who}"
    if report.counts.raters >= MANY_RATERS:
        subject = f"The results on {joined(few)} are about the few raters who gave them"
    yield (
        f"{subject}: the intervals allow for other inputs, but it takes {MANY_RATERS} raters to "
        "say what other people would find."
    )
