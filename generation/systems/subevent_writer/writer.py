"""SubeventWriter's algorithm: propose next steps, keep the best by log P + λ·C, and stop."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from generation.systems.interface import Result
from generation.systems.subevent_writer.options import WriterSettings
from generation.systems.subevent_writer.processes import END, Process


class Candidate(NamedTuple):
    text: str
    log_probability: float  # the mean over its tokens

    @property
    def ends(self) -> bool:
        return self.text.lower().rstrip(".") == END


class Proposal(NamedTuple):
    candidates: list[Candidate]  # likeliest first
    end_probability: float  # that no step follows


Propose = Callable[[Sequence[Process]], list[Proposal]]
Judge = Callable[[Sequence[Process]], list[float]]  # the probability that each is coherent


def distinct(texts: Iterable[tuple[str, float]]) -> list[Candidate]:
    """Each text that has a word in it once, the likeliest first."""
    best: dict[str, float] = {}
    for text, log_probability in sorted(texts, key=lambda pair: -pair[1]):
        if any(character.isalnum() for character in text):
            best.setdefault(" ".join(text.split()), log_probability)
    return [Candidate(*pair) for pair in best.items()]


class Row(TypedDict):
    text: str
    log_probability: float
    coherence: float | None  # None where the controller was not asked
    score: float | None  # None where the candidate did not compete
    chosen: bool


class Round(TypedDict):
    """One turn of the loop. A trace holds `rounds`, `weight` (λ or None) and `stopped`."""

    candidates: list[Row]
    ended: float  # the generator's chance that the process has ended by now
    overruled: bool  # the controller changed the winner


@dataclass
class _Draft:
    process: Process
    rounds: list[Round] = field(default_factory=list)
    ended: float = 0.0
    stopped: str = ""


def write(
    titles: Sequence[str], propose: Propose, judge: Judge | None, settings: WriterSettings
) -> list[Result]:
    """Write every process in step, so that each model sees one batch a round."""
    rule = settings.stopping
    if rule == "paper":
        rule = "any" if judge else "top"
    drafts = [_Draft(Process(title, ())) for title in titles]
    # The round after the last step only asks whether the process would have stopped by itself.
    while live := [draft for draft in drafts if not draft.stopped]:
        contests = []
        for draft, proposal in zip(live, propose([d.process for d in live]), strict=True):
            if rows := _open_round(draft, proposal, rule, settings):
                contests.append((draft, rows))
        if judge and contests:
            entries = [(draft.process, row) for draft, rows in contests for row in rows]
            scores = judge([process.plus(row["text"]) for process, row in entries])
            for (_, row), coherence in zip(entries, scores, strict=True):
                row["coherence"] = coherence
        for draft, rows in contests:
            _choose(draft, rows, settings)
    return [_result(draft, settings.weight if judge else None) for draft in drafts]


def _open_round(
    draft: _Draft, proposal: Proposal, rule: str, settings: WriterSettings
) -> list[Row]:
    """Record the candidates. Return those that compete, which is none if the process stops."""
    started = bool(draft.process.steps)
    if started:
        draft.ended += (1 - draft.ended) * proposal.end_probability
    rows = [
        Row(text=text, log_probability=value, coherence=None, score=None, chosen=False)
        for text, value in proposal.candidates
    ]
    draft.rounds.append(Round(candidates=rows, ended=draft.ended, overruled=False))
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


def _choose(draft: _Draft, rows: list[Row], settings: WriterSettings) -> None:
    likeliest = rows[0]
    if draft.process.steps:  # a process always gets a first step
        least = settings.min_coherence
        rows = [row for row in rows if row["coherence"] is None or row["coherence"] >= least]
    if not rows:
        draft.stopped = "incoherent"
        return
    scores = [row["log_probability"] + settings.weight * (row["coherence"] or 0) for row in rows]
    for row, score in zip(rows, scores, strict=True):
        row["score"] = score
    winner = scores.index(max(scores))
    rows[winner]["chosen"] = True
    draft.rounds[-1]["overruled"] = rows[winner] is not likeliest
    draft.process = draft.process.plus(rows[winner]["text"])


def _result(draft: _Draft, weight: float | None) -> Result:
    trace = {"rounds": draft.rounds, "weight": weight, "stopped": draft.stopped}
    note = "Cut off at the step limit." if draft.stopped == "limit" else ""
    return Result([list(draft.process.steps)], trace, note)
