"""The raters' part of the report, and the warnings that their answers call for."""

import math

import numpy as np
import pandas as pd

from annotation.ratings.cells import number
from annotation.ratings.coding import Criterion, Ratings
from annotation.reports.computing.contests import Scored
from annotation.reports.computing.criteria import judged
from annotation.reports.report import Caution, RaterOnCriterion, RaterPair, RaterReport
from evalplatform.core.errors import listed, quoted
from evalplatform.stats.raters import (
    PAIRED_RATERS,
    figures_without,
    habits,
    only_labels,
    rater_pairs,
)
from evalplatform.stats.votes import Estimate, group

MAX_PAIRS = 2000


class RaterAnalysis:
    """Takes one criterion at a time."""

    def __init__(self, ratings: Ratings) -> None:
        self.ratings, self.names = ratings, ratings.raters
        self.warnings: list[Caution] = []
        self.notes: list[str] = []
        self.criteria: dict[int, dict[str, RaterOnCriterion]] = {}

    def add(self, criterion: Criterion, scored: Scored) -> list[RaterPair]:
        """Returns Cohen's κ for the criterion's pairs of raters."""
        votes, scale = judged(criterion), criterion.scale
        if not len(votes):
            return []
        found = habits(votes, scale.values, len(self.names))
        shift = leads = np.full(len(self.names), np.nan)
        if scored.scores:
            figures = np.array([[scores.figure] for scores in scored.scores.values()])
            without = figures_without(scored.scores, len(self.names))
            shift = np.abs(without - figures).max(0)
            merit = scored.sign * without
            overall = scored.sign * figures[:, 0].round(12)
            leads = merit[overall == overall.max()].max(0) - merit.max(0)
        alone = "no one else rated the same units"
        ordered = scale.has_mean and not scale.comparison
        for rater in np.flatnonzero(found.ratings).tolist():
            self.criteria.setdefault(rater, {})[criterion.key] = RaterOnCriterion(
                int(found.ratings[rater]),
                _known(found.leniency[rater], alone)
                if ordered
                else Estimate(why="the answers are not on a scale"),
                _known(found.agreement[rater], alone),
                _known(shift[rater], "a system would have no figure"),
                bool(leads[rater] < -1e-9),
            )
        self._warn_of_constants(criterion, scored.title)
        return self._pairs(criterion, scored.title)

    def reports(self) -> dict[str, RaterReport]:
        times = self._times()
        return {
            self.names[rater]: RaterReport(
                sum(part.ratings for part in criteria.values()), *times[rater], criteria
            )
            for rater, criteria in sorted(
                self.criteria.items(), key=lambda entry: (len(self.names[entry[0]]), entry[0])
            )
        }

    def _warn_of_constants(self, criterion: Criterion, title: str) -> None:
        scale = criterion.scale
        # In a comparison, the lazy answer is a side of the screen.
        votes = criterion.ratings if scale.comparison else judged(criterion)
        labels = ["B", "tie", "A"] if scale.comparison else scale.labels
        only = only_labels(votes, len(self.names))
        for label in np.unique(only[only >= 0]):
            who = listed([self.names[rater] for rater in np.flatnonzero(only == label)])
            message = f"{who} answered {quoted(labels[label])} every time on “{title}”."
            self.warnings.append(Caution("constant-rater", message))

    def _pairs(self, criterion: Criterion, title: str) -> list[RaterPair]:
        votes = judged(criterion)
        pairs = rater_pairs(votes)
        if twins := pairs[pairs.identical]:
            who = [
                f"{self.names[a]} and {self.names[b]} ({shared:,} units)"
                for a, b, shared in zip(twins.a, twins.b, twins.shared, strict=True)
            ]
            message = (
                f"Identical answers on “{title}”: {listed(who, 5)}. If one is a copy of the other, "
                "agreement is overstated."
            )
            self.warnings.append(Caution("identical-raters", message))
        if len(pairs) > MAX_PAIRS or len(np.unique(votes.rater)) > PAIRED_RATERS:
            pairs = pairs[np.sort(np.argsort(-pairs.shared, kind="stable")[:MAX_PAIRS])]
            self.notes.append(
                f"On “{title}”, Cohen's κ is given for the {len(pairs):,} pairs with most in "
                f"common among the busiest {PAIRED_RATERS} raters."
            )
        columns = (pairs.a, pairs.b, pairs.shared, pairs.agreement, pairs.kappa)
        return [
            RaterPair(
                self.names[a],
                self.names[b],
                shared,
                same,
                _known(kappa, "both used only one label"),
            )
            for a, b, shared, same, kappa in zip(*(c.tolist() for c in columns), strict=True)
        ]

    def _times(self) -> dict[int, tuple[int, float | None, float | None]]:
        """Each rater's screens, and their total and median seconds."""
        ratings = self.ratings
        rows = np.concatenate([criterion.ratings.row for criterion in ratings.criteria])
        units = np.concatenate([criterion.ratings.unit for criterion in ratings.criteria])
        rater, named = (
            ratings.codes("rater")[rows],
            (ratings.table["screen"] != "").to_numpy()[rows],
        )
        screen = group(rater, ratings.codes("screen")[rows], np.where(named, 0, units + 1))[0]
        texts = ratings.table["seconds"].cat.categories
        seconds = np.array([*map(number, texts)], float)[ratings.codes("seconds")[rows]]
        screens = pd.DataFrame({"rater": rater, "seconds": seconds}).groupby(screen).max()
        found = screens.groupby("rater")["seconds"].agg(["size", "count", "sum", "median"])
        return {
            code: (size, total, median) if timed else (size, None, None)
            for code, size, timed, total, median in found.itertuples()
        }


def _known(value: float, otherwise: str) -> Estimate:
    return Estimate(why=otherwise) if math.isnan(value) else Estimate(float(value))
