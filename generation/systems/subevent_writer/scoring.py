"""The family's metrics. A sequence is scored as its steps joined by spaces."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import fmean

from pydantic import Field

from evalplatform.core.errors import UserError, validate
from evalplatform.core.texts import SystemOutput, Text
from generation.metrics.measures import Measure
from generation.metrics.repeats import NEAR, near_repeats, repeats
from generation.systems.interface import Settings

Ratio = tuple[float, float]


class ScoreOptions(Settings):
    bertscore: bool = True  # the one metric that needs a model
    bertscore_model: str = "FacebookAI/roberta-base"
    bertscore_layer: int | None = Field(None, ge=1)


def measure(system_outputs: Sequence[SystemOutput], given: Mapping[str, str]) -> list[Measure]:
    """Metrics that need references cover the items that have some."""
    options = validate(ScoreOptions, given, "Score options")
    referenced = [system_output for system_output in system_outputs if system_output.references]
    if not referenced and not _have_steps(system_outputs):
        raise UserError("Plain texts can only be scored against references, and these have none.")
    measures = _overlap(referenced)
    if referenced and options.bertscore:
        measures.append(_bertscore(referenced, options))
    if _have_steps(system_outputs):
        measures += _length(system_outputs, referenced) + _repeats(system_outputs)
    return [found for found in measures if found.values]


def _have_steps(system_outputs: Sequence[SystemOutput]) -> bool:
    """Whether most outputs are lists, or have a step a line, and so are not plain texts."""
    outputs = [
        system_output.outputs[0] for system_output in system_outputs if not system_output.is_empty
    ]
    return 2 * sum(isinstance(one, list) or len(_steps(one)) > 1 for one in outputs) >= len(outputs)


def _overlap(system_outputs: Sequence[SystemOutput]) -> list[Measure]:
    from generation.metrics import overlap

    def mean(score: Callable[[str, list[str]], float]) -> dict[str, dict[str, Ratio]]:
        return _each(system_outputs, lambda system_output: (score(*_texts(system_output)), 1))

    def bleu(order: int) -> Measure:
        signature = f"sentence-mean|refs:best|order:{order}|smooth:none|{overlap.BLEU_SIGNATURE}"
        return Measure(f"BLEU-{order}", signature, mean(partial(overlap.bleu, order=order)))

    def precision(order: int) -> Measure:
        signature = (
            f"corpus|refs:all|{order}-grams|no brevity penalty|{overlap.PRECISION_SIGNATURE}"
        )
        values = _each(system_outputs, lambda s: overlap.clipped_precision(*_texts(s), order))
        return Measure(f"B-{order} (precision)", signature, values)

    rouge = Measure("ROUGE-L", f"refs:best|{overlap.ROUGE_SIGNATURE}", mean(overlap.rouge_l))
    return [bleu(1), bleu(2), precision(1), precision(2), rouge]


def _bertscore(system_outputs: Sequence[SystemOutput], options: ScoreOptions) -> Measure:
    from generation.metrics.bertscore import BertScore

    scorer = BertScore(options.bertscore_model, options.bertscore_layer)
    sharing = defaultdict(list)  # references are encoded once for all systems
    for system_output in system_outputs:
        sharing[tuple(_texts(system_output)[1])].append(system_output)
    scores: dict[tuple[str, str], float] = {}
    for references, group in sharing.items():
        best = scorer.best([_texts(system_output)[0] for system_output in group], references)
        scores |= {(s.system, s.item): score for s, score in zip(group, best, strict=True)}
    values = _each(
        system_outputs, lambda system_output: (scores[system_output.system, system_output.item], 1)
    )
    return Measure("BERTScore", f"refs:best|{scorer.signature}", values)


def _length(
    system_outputs: Sequence[SystemOutput], referenced: Sequence[SystemOutput]
) -> list[Measure]:
    def error(system_output: SystemOutput) -> float:
        return len(_output(system_output)) - fmean(
            len(_steps(text)) for text in system_output.references
        )

    against = "steps minus the mean of the item's references"
    traced = [system_output for system_output in system_outputs if "stopped" in system_output.trace]
    return [
        Measure("Steps", "mean", _each(system_outputs, lambda s: (len(_output(s)), 1)), None),
        Measure("Length bias", against, _each(referenced, lambda s: (error(s), 1)), None),
        Measure("Length MAE", against, _each(referenced, lambda s: (abs(error(s)), 1)), False),
        Measure(
            "Length RMSE", against, _each(referenced, lambda s: (error(s) ** 2, 1)), False, True
        ),
        Measure(
            "Stopped by itself (%)",
            "share of outputs that the step limit did not cut off",
            _each(traced, lambda s: (100 * (s.trace["stopped"] != "limit"), 1)),
        ),
    ]


def _repeats(system_outputs: Sequence[SystemOutput]) -> list[Measure]:
    def share(count: Callable[[Sequence[str]], int]) -> dict[str, dict[str, Ratio]]:
        return _each(system_outputs, lambda s: (100 * count(_output(s)), len(_output(s))))

    return [
        Measure("Repeated steps (%)", "share of steps|same words", share(repeats), False),
        Measure("Near repeats (%)", f"share of steps|jaccard≥{NEAR}", share(near_repeats), False),
    ]


def _each(
    system_outputs: Sequence[SystemOutput], value: Callable[[SystemOutput], Ratio]
) -> dict[str, dict[str, Ratio]]:
    values: dict[str, dict[str, Ratio]] = {}
    for system_output in system_outputs:
        values.setdefault(system_output.system, {})[system_output.item] = value(system_output)
    return values


def _steps(text: Text) -> list[str]:
    return [step for step in (text.splitlines() if isinstance(text, str) else text) if step.strip()]


def _output(system_output: SystemOutput) -> list[str]:
    return _steps(system_output.outputs[0]) if system_output.outputs else []


def _texts(system_output: SystemOutput) -> tuple[str, list[str]]:
    return " ".join(_output(system_output)), [
        " ".join(_steps(text)) for text in system_output.references
    ]
