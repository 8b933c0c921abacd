"""Whether lower precision moves the metrics, on dev inputs, and whether memory grows in a long run.

OMP_NUM_THREADS=1 python -m benchmarks.generation_precision DATA WORK
"""

import psutil

from benchmarks.generation_cases import Case, parser, timed, trained
from benchmarks.stages import print_row
from evalplatform.core.texts import SystemOutput
from generation.engine.backend.runtime import PRECISIONS, free_memory
from generation.metrics.summary import summarise
from generation.metrics.tables import as_text
from generation.systems import catalog

CASES = {
    "dip": ("dip", "quick", 40),
    "rps": ("rps", "quick", 40),
    "writer-quick": ("subevent-writer", "quick", 200),
    "writer-prompted": ("subevent-writer", "prompted", 32),
}


def run(case: Case, precision: str) -> list[SystemOutput]:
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


def compare(case: Case) -> None:
    print_row(["", "CPU-seconds for an input", "MiB resident after each chunk"], header=True)
    system_outputs = []
    for precision in reversed(PRECISIONS):
        system_outputs += run(case, precision)
        free_memory()
    measures = catalog.find_systems([case.system])[0].measure(system_outputs, {})
    scores = summarise([one for one in measures if not one.group], dict.fromkeys(PRECISIONS, ""))
    print(f"\n{as_text(scores)}\n")
    exact = {
        system_output.item: system_output.outputs
        for system_output in system_outputs
        if system_output.system == "fp32"
    }
    for precision in PRECISIONS[1:]:
        same = sum(
            one.outputs == exact[one.item] for one in system_outputs if one.system == precision
        )
        outside = [
            metric["name"]
            for metric in scores["metrics"]
            if (found := metric["systems"])
            and not found["fp32"]["low"] <= found[precision]["value"] <= found["fp32"]["high"]
        ]
        print(f"{precision}: {same} outputs as in fp32. Outside fp32's interval: {outside}.")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    given = options.parse_args()
    for name in given.cases:
        case = trained(given, *CASES[name])
        print(f"\n## {name}, {len(case.inputs)} inputs\n")
        compare(case)


if __name__ == "__main__":
    main()
