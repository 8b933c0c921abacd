"""The report in plain sentences, and warnings about its design."""

from collections.abc import Iterator

from annotation.reports.report import Caution, CriterionReport, Report
from annotation.reports.wording.phrases import counted, joined, p_written, who_dominated, written
from annotation.reports.wording.verdicts import verdict
from evalplatform.stats.pairs import FEW_INPUTS, RATERS_APART
from evalplatform.stats.panel import MANY_RATERS
from evalplatform.stats.votes import SIGNIFICANCE

# Krippendorff's own thresholds.
RELIABLE, TENTATIVE = 0.8, 0.667


def summarise(report: Report) -> list[str]:
    return [
        *(verdict(outcome, report.settings.missing_outputs) for outcome in report.outcomes),
        *_agreement(list(report.criteria.values())),
        *_scope(report),
    ]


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
    yield from _unlike_pairs(report)
    for criterion in report.criteria.values():
        bias = criterion.position_bias
        if bias and bias.first.value is not None and bias.p is not None and bias.p < SIGNIFICANCE:
            yield Caution(
                "position-bias",
                f"On “{criterion.title}”, the side shown first was chosen "
                f"{written(bias.first.value, 'share')} of the time ({p_written(bias.p)}). Check "
                "that each system was shown first equally often.",
            )
    if undecided := [
        f"{c.undecided:,} on “{c.title}”" for c in report.criteria.values() if c.undecided
    ]:
        message = f"Units with no majority count half until adjudicated: {joined(undecided)}."
        yield Caution("no-majority", message)


def _unlike_pairs(report: Report) -> Iterator[Caution]:
    """Say where two systems were not rated on the same inputs, or not by the same people."""
    apart, unshared, unpaired, evened_out = [], [], [], []
    for outcome in report.outcomes:
        title, pairs = f"“{outcome.title}”", outcome.pairs
        if outcome.measure == "win share":
            continue
        if any(pair.why == RATERS_APART for pair in pairs):
            apart.append(title)
        if any(pair.evened_out for pair in pairs):
            evened_out.append(title)
        if any(pair.basis == "unpaired" for pair in pairs):
            unpaired.append(title)
        if any(
            pair.shared_items < max(outcome.systems[name].items for name in (pair.a, pair.b))
            for pair in pairs
            if pair.basis == "paired"
        ):
            unshared.append(title)
    if apart:
        yield Caution(
            "raters-apart",
            f"On {joined(apart)}, some systems had raters of their own, so a gap between them may "
            "only be a gap between raters, and is not tested. Have the same people rate both.",
        )
    if evened_out:
        yield Caution(
            "raters-uneven",
            f"On {joined(evened_out)}, some raters did more of one system than of another. A "
            "difference gives each rater the same weight in both, so it need not equal the gap "
            "between their figures.",
        )
    if unshared:
        yield Caution(
            "unshared-inputs",
            f"On {joined(unshared)}, not all systems were rated on the same inputs. A difference "
            "uses only the inputs that both have, so it need not equal the gap between their "
            "figures.",
        )
    if unpaired:
        yield Caution(
            "unpaired",
            f"On {joined(unpaired)}, systems with few or no inputs in common are compared "
            "unpaired. That is fair only if their inputs were drawn in the same way.",
        )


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
    """Say whom the results speak for."""
    outcomes = [outcome for outcome in report.outcomes if outcome.workload.raters]
    few = [outcome for outcome in outcomes if outcome.method == "input"]
    if report.settings.resample == "rating" or report.simulated or not outcomes:
        return
    if not few:
        yield "The systems' intervals allow for both other inputs and other raters like these."
        return
    raters = report.counts.raters
    who = "this one rater" if raters == 1 else f"these {raters:,} raters"
    subject = f"These results are about {who}"
    if len(few) < len(outcomes):
        titles = joined([outcome.title for outcome in few])
        subject = f"The results on {titles} are about the raters who gave them"
    workload = min((outcome.workload for outcome in few), key=lambda each: each.effective)
    if workload.dominant:
        subject += f", and mostly about {who_dominated(workload)}"
    worth = ""
    if workload.raters >= MANY_RATERS:
        worth = f", and these are worth {workload.effective:.1f}"
    yield (
        f"{subject}: the verdicts allow for other inputs. Intervals across raters are rough until "
        f"there are {MANY_RATERS} equally busy raters{worth}."
    )
