"""SubeventWriter's algorithm: propose next steps, keep the best by log P + λ·C, and stop."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from generation.systems.interface import Result
from generation.systems.subevent_writer.options import WriterSettings
from generation.systems.subevent_writer.processes import END, Process


class StepCandidate(NamedTuple):
    text: str
    log_probability: float  # the mean over its tokens

    @property
    def ends(self) -> bool:
        return self.text.lower().rstrip(".") == END


class Proposal(NamedTuple):
    candidates: list[StepCandidate]  # likeliest first
    end_probability: float  # that no step follows


Propose = Callable[[Sequence[Process]], list[Proposal]]
Judge = Callable[[Sequence[Process]], list[float]]  # the probability that each is coherent


def distinct(texts: Iterable[tuple[str, float]]) -> list[StepCandidate]:
    """Make a candidate of each different text that has a word in it, the likeliest first."""
    best: dict[str, float] = {}
    for text, log_probability in sorted(texts, key=lambda pair: -pair[1]):
        if any(character.isalnum() for character in text):
            best.setdefault(" ".join(text.split()), log_probability)
    return [StepCandidate(text, log_probability) for text, log_probability in best.items()]


class CandidateTrace(TypedDict):
    """A row of a round's table: one candidate, and how it fared."""

    text: str
    log_probability: float
    coherence: float | None  # None without a controller, or where no coherence could make it win
    score: float | None  # None where the candidate did not compete
    chosen: bool


class RoundTrace(TypedDict):
    """One turn of the loop. A trace holds `rounds`, `weight` (λ or None) and `stopped`."""

    candidates: list[CandidateTrace]
    ended: float  # the generator's chance that the process has ended by now
    overruled: bool  # the controller changed the winner


@dataclass
class _Draft:
    """A process that is being written."""

    process: Process
    rounds: list[RoundTrace] = field(default_factory=list)
    ended: float = 0.0
    stopped: str = ""  # why, once it has


def write(
    titles: Sequence[str], propose: Propose, judge: Judge | None, settings: WriterSettings
) -> list[Result]:
    """Write all the processes side by side, so that each model sees one batch a round."""
    rule = settings.stopping
    if rule == "paper":
        rule = "any" if judge else "top"
    drafts = [_Draft(Process(title, ())) for title in titles]
    # The round after the last step only asks whether the process would have stopped by itself.
    while live := [draft for draft in drafts if not draft.stopped]:
        contests = []
        proposals = propose([draft.process for draft in live])
        for draft, proposal in zip(live, proposals, strict=True):
            if rows := _open_round(draft, proposal, rule, settings):
                contests.append((draft, rows))
        if judge:
            # The likeliest candidate's score says which of the others are worth asking about.
            _ask_controller(judge, [(draft, rows[0]) for draft, rows in contests])
            rivals = [
                (draft, row) for draft, rows in contests for row in _rivals(draft, rows, settings)
            ]
            _ask_controller(judge, rivals)
        for draft, rows in contests:
            _choose(draft, rows, settings)
    return [_result(draft, settings.weight if judge else None) for draft in drafts]


def _open_round(
    draft: _Draft, proposal: Proposal, rule: str, settings: WriterSettings
) -> list[CandidateTrace]:
    """Record the candidates. Return those that compete, which is none if the process stops."""
    started = bool(draft.process.steps)
    if started:
        draft.ended += (1 - draft.ended) * proposal.end_probability
    rows = [
        CandidateTrace(text=text, log_probability=value, coherence=None, score=None, chosen=False)
        for text, value in proposal.candidates
    ]
    draft.rounds.append(RoundTrace(candidates=rows, ended=draft.ended, overruled=False))
    ends = [candidate.ends for candidate in proposal.candidates]
    steps = [row for row, end in zip(rows, ends, strict=True) if not end]
    stops = {"any": any(ends), "top": any(ends[:1]), "chance": draft.ended >= settings.stop_chance}
    if started and stops[rule]:
        draft.stopped = rule
    elif not steps:
        draft.stopped = "exhausted"
    elif len(draft.process.steps) == settings.max_steps:
        draft.stopped = "limit"
    return [] if draft.stopped else steps


def _ask_controller(judge: Judge, entries: list[tuple[_Draft, CandidateTrace]]) -> None:
    if entries:
        scores = judge([draft.process.plus(row["text"]) for draft, row in entries])
        for (_, row), coherence in zip(entries, scores, strict=True):
            row["coherence"] = coherence


def _rivals(
    draft: _Draft, rows: list[CandidateTrace], settings: WriterSettings
) -> list[CandidateTrace]:
    """Give the candidates that could still beat the likeliest, given that C is at most 1."""
    likeliest, *others = rows
    if not _is_coherent_enough(draft, likeliest, settings):
        return others
    bar = _score(likeliest, settings)
    return [row for row in others if row["log_probability"] + settings.weight > bar]


def _is_coherent_enough(draft: _Draft, row: CandidateTrace, settings: WriterSettings) -> bool:
    """Tell whether a candidate may compete. A process always gets a first step."""
    coherence = row["coherence"]
    return coherence is None or coherence >= settings.min_coherence or not draft.process.steps


def _score(row: CandidateTrace, settings: WriterSettings) -> float:
    return row["log_probability"] + settings.weight * (row["coherence"] or 0)


def _choose(draft: _Draft, rows: list[CandidateTrace], settings: WriterSettings) -> None:
    """Add the best candidate to the process, or stop it if none is coherent enough."""
    likeliest = rows[0]
    if likeliest["coherence"] is not None:
        rows = [
            row
            for row in rows
            if row["coherence"] is not None and _is_coherent_enough(draft, row, settings)
        ]
    if not rows:
        draft.stopped = "incoherent"
        return
    for row in rows:
        row["score"] = _score(row, settings)
    winner = max(rows, key=lambda row: _score(row, settings))
    winner["chosen"] = True
    draft.rounds[-1]["overruled"] = winner is not likeliest
    draft.process = draft.process.plus(winner["text"])


def _result(draft: _Draft, weight: float | None) -> Result:
    trace = {"rounds": draft.rounds, "weight": weight, "stopped": draft.stopped}
    note = "Cut off at the step limit." if draft.stopped == "limit" else ""
    return Result([list(draft.process.steps)], trace, note)
