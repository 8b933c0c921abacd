"""The automatic measures of a ranked list of clauses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from evalplatform.core.errors import validate
from evalplatform.core.texts import SystemOutput, Text, is_blank
from generation.metrics import diversity
from generation.metrics.measures import Measure
from generation.systems.dip.markup import plain, tokenize, trigger_of
from generation.systems.interface import Settings

# A list's band is set by the mean length of its clauses, rounded.
BANDS = {"1–5 tokens": range(6), "6–8 tokens": range(6, 9), "9+ tokens": range(9, 10**9)}

# A list's numerator and denominator, or None where the measure does not apply to it.
Value = tuple[float, float] | None


class Options(Settings):
    bleurt: str | None = None
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"


def measure(system_outputs: Sequence[SystemOutput], given: Mapping[str, str]) -> list[Measure]:
    # In a file, a list with no clauses is one empty output.
    system_outputs = [
        replace(
            system_output, outputs=[text for text in system_output.outputs if not is_blank(text)]
        )
        for system_output in system_outputs
    ]
    name, signature, semantic = _semantic(validate(Options, given, "Options"))
    lexical = partial(diversity.self_score, score=diversity.bleu)
    table: list[tuple[str, str, bool | None, Callable[[SystemOutput], Value]]] = [
        ("Self-BLEU", f"mean over pairs|{diversity.BLEU_SIGNATURE}", False, _within(lexical)),
        (name, f"mean over pairs|{signature}", False, _within(semantic)),
        ("Distinct triggers", "in a list|case:ignored", True, _distinct_triggers),
        ("Reference trigger found", "share of lists|case:ignored", True, _reference_found),
        ("Share filtered", "of all well-formed, distinct candidates", None, _filtered),
        ("Given trigger used", "share of all candidates|case:ignored", True, _trigger_used),
        ("Full lists", "share of lists as long as was asked", True, _full),
        ("Clause length", "tokens, without markers", None, _length),
    ]
    bands = [_band(system_output) for system_output in system_outputs]
    whole, sliced = [], []
    for name, signature, higher, value_of in table:
        values = [value_of(system_output) for system_output in system_outputs]
        for group in ("", *BANDS):
            found: dict[str, dict[str, tuple[float, float]]] = {}
            for system_output, band, value in zip(system_outputs, bands, values, strict=True):
                if value and value[1] and group in ("", band):
                    found.setdefault(system_output.system, {})[system_output.item] = value
            if found and not group:
                whole.append(Measure(name, signature, found, higher))
            elif found and value_of not in (_full, _length):
                sliced.append(Measure(name, signature, found, higher, group=group))
    return whole + sliced


def _semantic(options: Options) -> tuple[str, str, Callable[[Sequence[str]], float]]:
    if options.bleurt:
        from generation.engine.bleurt import Bleurt

        score = Bleurt(options.bleurt).score
        return "Self-BLEURT", options.bleurt, partial(diversity.self_score, score=score)
    from generation.engine.embedding import Embedder

    embed = Embedder(options.embedder).embed
    return (
        "Embedding self-similarity",
        f"cosine|{options.embedder}",
        lambda texts: diversity.self_cosine(embed(texts)),
    )


def _spaced(texts: Sequence[Text]) -> list[str]:
    """Imported outputs may be untokenised, or lists of steps."""
    return [" ".join(tokenize(one if isinstance(one, str) else " ".join(one))) for one in texts]


def _clauses(system_output: SystemOutput) -> list[str]:
    return [plain(clause) for clause in _spaced(system_output.outputs)]


def _triggers(texts: Sequence[Text]) -> set[str]:
    return {trigger_of(clause).casefold() for clause in _spaced(texts)} - {""}


def _band(system_output: SystemOutput) -> str | None:
    if not system_output.outputs:
        return None
    length = int(fmean(len(clause.split()) for clause in _clauses(system_output)) + 0.5)
    return next(name for name, lengths in BANDS.items() if length in lengths)


def _within(similarity: Callable[[Sequence[str]], float]) -> Callable[[SystemOutput], Value]:
    return lambda system_output: (
        (similarity(_clauses(system_output)), 1) if len(system_output.outputs) > 1 else None
    )


def _unmarked(system_output: SystemOutput) -> bool:
    return bool(system_output.outputs) and not _triggers(system_output.outputs)


def _distinct_triggers(system_output: SystemOutput) -> Value:
    return None if _unmarked(system_output) else (len(_triggers(system_output.outputs)), 1)


def _reference_found(system_output: SystemOutput) -> Value:
    if _unmarked(system_output) or not (wanted := _triggers(system_output.references)):
        return None
    return float(bool(wanted & _triggers(system_output.outputs))), 1


def _filtered(system_output: SystemOutput) -> Value:
    if system_output.trace.get("threshold") is None:
        return None
    ranked = [one for one in system_output.trace["candidates"] if one["rank"]]
    return sum(one["fate"] == "similar" for one in ranked), len(ranked)


def _trigger_used(system_output: SystemOutput) -> Value:
    coded = [one for one in system_output.trace.get("candidates", []) if one["trigger"]]
    used = sum(trigger_of(one["clause"]).casefold() == one["trigger"].casefold() for one in coded)
    return used, len(coded)


def _full(system_output: SystemOutput) -> Value:
    wanted = system_output.trace.get("wanted")
    return (float(len(system_output.outputs) == wanted), 1) if wanted else None


def _length(system_output: SystemOutput) -> Value:
    return sum(len(clause.split()) for clause in _clauses(system_output)), len(
        system_output.outputs
    )
