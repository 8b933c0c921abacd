"""Train SubeventWriter and its baselines, run them on the test sets, and print Markdown tables.

    python -m benchmarks.subevents DATA WORK

DATA holds wikihow.{train,dev,test}.jsonl.gz and descript.test.jsonl.gz. Everything made is kept
in WORK, and a stage that is done is not run again.
"""

import argparse
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.stages import print_table, run_once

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
FEW_SHOT_SIZES = (50, 200)


@dataclass(frozen=True)
class TrainedRecipe:
    """One recipe trained once, in a data folder of its own."""

    data: Path
    folder: Path
    recipe: str
    inputs: int
    limit: int | None = None

    def command(self, result: str, *arguments: object) -> Path:
        return run_once(self.folder / result, self.folder / "home", *arguments)

    def train(self, part: str, *more: object) -> dict[str, Any]:
        arguments: list[object] = ["train", PARTS[part], "--part", part, "--recipe", self.recipe]
        arguments += ["--data", self.data / "wikihow.train.jsonl.gz"]
        arguments += ["--dev", self.data / "wikihow.dev.jsonl.gz"]
        if self.limit:
            arguments += ["--limit", self.limit]
        path = self.command(f"{part}.json", *arguments, *more)
        return dict(json.loads(path.read_text())[part])

    def generate(self, test: str, system: str, *more: object) -> Path:
        arguments: list[object] = ["generate", *SYSTEMS[system], "--name", system]
        arguments += ["--limit", self.inputs, "--inputs", self.data / f"{test}.test.jsonl.gz"]
        return self.command(f"{test}-{self.inputs}.{system}.jsonl", *arguments, *more)

    def score(self, name: str, *arguments: object) -> dict[str, Any]:
        result = f"{name}-{self.inputs}.scores.json"
        path = self.command(result, "score", *arguments, "--format", "json")
        return {metric["name"]: metric for metric in json.loads(path.read_text())["metrics"]}


def compare(run: TrainedRecipe, test: str) -> None:
    print(f"\n## {run.recipe} on {test}.test\n")
    for part in PARTS:
        trained = run.train(part)
        figures = {name: round(value, 3) for name, value in trained["figures"].items()}
        print(f"- {part}: {trained['seconds'] / 60:.1f} min, {figures}, {trained['tuned']}")
    scores = run.score(test, *(run.generate(test, system) for system in SYSTEMS))
    print(f"\n{scores['BLEU-1']['systems']['nearest']['items']} inputs\n")
    print_table(["system", *COLUMNS.values()], [[name, *cells(scores, name)] for name in SYSTEMS])
    for pair in scores["BLEU-1"]["pairs"]:
        print(f"BLEU-1, {pair['a']} less {pair['b']}: {interval(pair)}")


def few_shot(full: TrainedRecipe) -> None:
    """Train SubeventWriter on the first sequences only, with the full run's λ."""
    tuned = [f"--set={name}={value}" for name, value in full.train("controller")["tuned"].items()]
    rows = []
    for size in (*FEW_SHOT_SIZES, None):
        run = full
        if size:
            run = replace(full, folder=full.folder.with_name(f"{full.recipe}-{size}"), limit=size)
        run.train("step-generator")
        run.train("controller", "--set", "controller.tune_titles=0")
        outputs = run.generate("wikihow", "subevent-writer", *tuned)
        scores = run.score("few-shot", outputs, "--set", "bertscore=false")
        rows.append([str(size or "all"), interval(scores["BLEU-1"]["systems"]["subevent-writer"])])
    print(f"\n## Few-shot, {full.recipe}\n")
    print_table(["training sequences", "BLEU-1"], rows)


def cells(scores: dict[str, Any], system: str) -> list[str]:
    first, *rest = (scores[name]["systems"].get(system) for name in COLUMNS)
    return [interval(first), *(f"{figure['value']:.1f}" if figure else "" for figure in rest)]


def interval(figure: dict[str, float]) -> str:
    return f"{figure['value']:.1f} ({figure['low']:.1f} to {figure['high']:.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--recipes", nargs="+", default=["quick", "prompted"])
    stages = ["wikihow", "descript", "few-shot"]
    parser.add_argument("--stages", nargs="+", choices=stages, default=stages)
    parser.add_argument("--inputs", type=int, default=300, help="the first N of each test set")
    arguments = parser.parse_args()
    for recipe in arguments.recipes:
        run = TrainedRecipe(
            arguments.data, arguments.work.resolve() / recipe, recipe, arguments.inputs
        )
        for stage in arguments.stages:
            if stage == "few-shot":
                few_shot(run)
            else:
                compare(run, stage)


if __name__ == "__main__":
    main()
