"""Whether lower precision moves the metrics, on dev inputs, and whether memory grows in a long run.

OMP_NUM_THREADS=1 python -m benchmarks.generation_precision DATA WORK
"""

from typing import Any

import psutil

from benchmarks.generation_cases import GenerationCase, argument_parser, timed, trained_case
from benchmarks.stages import print_row
from evalplatform.core.texts import SystemOutput
from generation.engine.backend.runtime import PRECISIONS, free_memory
from generation.metrics.summary import summarise
from generation.metrics.tables import as_text
from generation.systems import catalog

# Each case's system, recipe and number of inputs.
CASES = {
    "dip": ("dip", "quick", 40),
    "rps": ("rps", "quick", 40),
    "writer-quick": ("subevent-writer", "quick", 200),
    "writer-prompted": ("subevent-writer", "prompted", 32),
}


def run(case: GenerationCase, precision: str) -> list[SystemOutput]:
    generate = case.load(precision)
    seconds, chunks = timed(
        lambda: [
            (chunk, psutil.Process().memory_info().rss >> 20) for chunk in case.chunks(generate)
        ]
    )
    memory = " ".join(str(mebibytes) for _, mebibytes in chunks)
    print_row([precision, f"{seconds / len(case.inputs):.2f}", memory])
    results = [result for chunk, _ in chunks for result in chunk]
    return [
        SystemOutput(
            input.item, precision, input.text, result.outputs, input.references, result.trace
        )
        for input, result in zip(case.inputs, results, strict=True)
    ]


def compare(case: GenerationCase) -> None:
    print_row(["", "CPU-seconds for an input", "MiB resident after each chunk"], header=True)
    system_outputs = []
    for precision in reversed(PRECISIONS):
        system_outputs += run(case, precision)
        free_memory()
    measures = catalog.find_systems([case.system])[0].measure(system_outputs, {})
    whole = [measure for measure in measures if not measure.group]
    scores = summarise(whole, dict.fromkeys(PRECISIONS, ""))
    print(f"\n{as_text(scores)}\n")
    texts = {(output.system, output.item): output.outputs for output in system_outputs}
    for precision in PRECISIONS[1:]:
        same = sum(
            texts[precision, input.item] == texts["fp32", input.item] for input in case.inputs
        )
        outside = [metric["name"] for metric in scores["metrics"] if has_moved(metric, precision)]
        print(f"{precision}: {same} outputs as in fp32. Outside fp32's interval: {outside}.")


def has_moved(metric: dict[str, Any], precision: str) -> bool:
    """Tell whether the figure lies outside fp32's interval, or differs where there is none."""
    if not metric["systems"]:
        return False
    exact, value = metric["systems"]["fp32"], metric["systems"][precision]["value"]
    if exact["low"] is None:
        return value != exact["value"]
    return not exact["low"] <= value <= exact["high"]


def main() -> None:
    options = argument_parser(__doc__)
    options.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    arguments = options.parse_args()
    for name in arguments.cases:
        case = trained_case(arguments, *CASES[name])
        print(f"\n## {name}, {len(case.inputs)} inputs\n")
        compare(case)


if __name__ == "__main__":
    main()
