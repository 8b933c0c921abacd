"""Train SubeventWriter and its baselines, run them on the test sets, and print Markdown tables.

DATA holds wikihow.{train,dev,test}.jsonl.gz and descript.test.jsonl.gz. Everything made is kept
in WORK, and a stage that is done is not run again.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MANAGE = Path(__file__).parents[1] / "manage.py"
PARTS = {
    "step-generator": "subevent-writer",
    "controller": "subevent-writer",
    "sequence-generator": "all-at-once",
    "neighbours": "nearest",
}
SYSTEMS = {
    "nearest": ["nearest"],
    "all-at-once": ["all-at-once"],
    "no-controller": ["subevent-writer", "--set", "controller=false"],
    "subevent-writer": ["subevent-writer"],
}
COLUMNS = {
    "BLEU-1": "BLEU-1",
    "BLEU-2": "BLEU-2",
    "B-1 (precision)": "B-1",
    "B-2 (precision)": "B-2",
    "ROUGE-L": "ROUGE-L",
    "BERTScore": "BERTScore",
    "Length bias": "length bias",
    "Length MAE": "MAE",
    "Length RMSE": "RMSE",
    "Repeated steps (%)": "repeats %",
    "Near repeats (%)": "near repeats %",
    "Stopped by itself (%)": "stopped %",
}
WIKIHOW_INPUTS = {"quick": 300, "prompted": 96}
FEW_SHOT_SIZES, FEW_SHOT_INPUTS = (100, 400), 96


@dataclass(frozen=True)
class Run:
    """One recipe trained once, in a data folder of its own."""

    data: Path
    folder: Path
    recipe: str
    limit: int | None = None

    def command(self, result: str, *arguments: object) -> Path:
        path = self.folder / result
        if not path.exists():
            print(f"Making {path}", file=sys.stderr)
            self.folder.mkdir(parents=True, exist_ok=True)
            done = subprocess.run(
                [sys.executable, str(MANAGE), *map(str, arguments)],
                env={**os.environ, "EVALPLATFORM_HOME": str(self.folder / "home")},
                stdout=subprocess.PIPE,
                check=True,
            )
            path.write_bytes(done.stdout)
        return path

    def train(self, part: str, *more: object) -> dict[str, Any]:
        path = self.command(
            f"{part}.json",
            *("train", PARTS[part], "--part", part, "--recipe", self.recipe),
            *("--data", self.data / "wikihow.train.jsonl.gz"),
            *("--dev", self.data / "wikihow.dev.jsonl.gz"),
            *(("--limit", self.limit) if self.limit else ()),
            *more,
        )
        return dict(json.loads(path.read_text())[part])

    def generate(self, test: str, system: str, inputs: int, *more: object) -> Path:
        return self.command(
            f"{test}.{system}.jsonl",
            *("generate", *SYSTEMS[system], "--name", system, "--limit", inputs),
            *("--inputs", self.data / f"{test}.test.jsonl.gz", *more),
        )

    def score(self, name: str, *arguments: object) -> dict[str, Any]:
        path = self.command(f"{name}.scores.json", "score", *arguments, "--format", "json")
        return {metric["name"]: metric for metric in json.loads(path.read_text())["metrics"]}


def compare(run: Run) -> None:
    print(f"\n## {run.recipe}\n")
    for part in PARTS:
        trained = run.train(part)
        figures = {name: round(value, 3) for name, value in trained["figures"].items()}
        print(f"- {part}: {trained['seconds'] / 60:.1f} min, {figures}, {trained['tuned']}")
    for test, inputs in (("wikihow", WIKIHOW_INPUTS[run.recipe]), ("descript", 40)):
        scores = run.score(test, *(run.generate(test, system, inputs) for system in SYSTEMS))
        print(f"\n{test}.test, {inputs} inputs\n")
        table(["system", *COLUMNS.values()], [[name, *cells(scores, name)] for name in SYSTEMS])
        for pair in scores["BLEU-1"]["pairs"]:
            print(f"BLEU-1, {pair['a']} less {pair['b']}: {interval(pair)}")


def few_shot(full: Run) -> None:
    """Every point is scored on the same first inputs, with the λ of the full run."""
    systems, rows = ["all-at-once", "subevent-writer"], []
    weight = f"weight={full.train('controller')['tuned']['weight']}"
    for size in FEW_SHOT_SIZES:
        run = Run(full.data, full.folder.with_name(f"{full.recipe}-{size}"), full.recipe, size)
        run.train("step-generator")
        run.train("controller", "--set", "controller.tune_titles=0")
        run.train("sequence-generator")
        scores = run.score(
            "wikihow",
            run.generate("wikihow", systems[0], FEW_SHOT_INPUTS),
            run.generate("wikihow", systems[1], FEW_SHOT_INPUTS, "--set", weight),
            *("--set", "bertscore=false"),
        )
        rows.append([str(size), *(interval(scores["BLEU-1"]["systems"][s]) for s in systems)])
    firsts = [full.folder / f"first.{system}.jsonl" for system in systems]
    for system, first in zip(systems, firsts, strict=True):
        lines = full.generate("wikihow", system, WIKIHOW_INPUTS[full.recipe]).read_bytes()
        first.write_bytes(b"\n".join(lines.splitlines()[:FEW_SHOT_INPUTS]))
    scores = full.score("first", *firsts, "--set", "bertscore=false")
    rows.append(["all", *(interval(scores["BLEU-1"]["systems"][s]) for s in systems)])
    print(f"\n## Few-shot BLEU-1, {full.recipe}, {FEW_SHOT_INPUTS} inputs\n")
    table(["training sequences", *systems], rows)


def cells(scores: dict[str, Any], system: str) -> list[str]:
    first, *rest = (scores[name]["systems"].get(system) for name in COLUMNS)
    return [interval(first), *(f"{found['value']:.1f}" if found else "" for found in rest)]


def interval(found: dict[str, float]) -> str:
    return f"{found['value']:.1f} ({found['low']:.1f} to {found['high']:.1f})"


def table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("work", type=Path, metavar="WORK")
    stages = ["quick", "prompted", "few-shot"]
    parser.add_argument("--only", nargs="+", choices=stages, default=stages)
    arguments = parser.parse_args()
    for stage in arguments.only:
        recipe = "quick" if stage == "few-shot" else stage
        run = Run(arguments.data, arguments.work.resolve() / recipe, recipe)
        (few_shot if stage == "few-shot" else compare)(run)


if __name__ == "__main__":
    main()
