"""Train DiP and its baselines, and print the tables of docs/dip.md.

    python benchmarks/preconditions.py DATA WORK

DATA holds enabling.{train,dev,test}.tsv.gz, temporal.{train,dev}.tsv.gz and
relations.{train,dev,test}.jsonl.gz. A stage whose result is already in WORK is skipped.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PARTS = {
    "re-ranker": "dip",
    "event-sampler": "dip",
    "candidate-generator": "dip",
    "infiller": "rps",
}
ABLATION = "no-pre-training"
# A run's name, then its system and the settings in which it departs from the recipe.
RUNS = {
    "beam": ["beam"],
    "rps": ["rps"],
    "rps-post": ["rps-post"],
    "dip": ["dip"],
    "dip-trigger": ["dip", "context=trigger"],
    "dip-window-3": ["dip", "context=window-3"],
    "dip-paper-ranking": ["dip", "sampler_weight=0"],
    f"dip-{ABLATION}": ["dip"],
}
LIKENESS = ["Self-BLEU", "Embedding self-similarity"]
FOUND = "Reference trigger found"
TABLES = {
    "Systems": (
        ["beam", "rps", "rps-post", "dip"],
        [
            *LIKENESS,
            "Distinct triggers",
            FOUND,
            "Full lists",
            "Given trigger used",
            "Share filtered",
            "Clause length",
        ],
    ),
    "Contexts": (["dip-trigger", "dip-window-3", "dip"], [*LIKENESS, FOUND]),
    "Ablations": (["dip", "dip-paper-ranking", f"dip-{ABLATION}"], [*LIKENESS, FOUND]),
}


class Benchmark:
    def __init__(self, data: Path, work: Path, recipe: str, targets: int) -> None:
        self.data, self.work, self.recipe, self.targets = data, work, recipe, targets

    def stage(self, result: str, *command: object, home: str = "home") -> Path:
        """Run a command, and keep what it prints only if it succeeds."""
        path = self.work / result
        if not path.exists():
            printed = subprocess.check_output(
                [sys.executable, str(ROOT / "manage.py"), *map(str, command)],
                env={**os.environ, "EVALPLATFORM_HOME": str(self.work / home), "DATABASE_URL": ""},
            )
            path.write_bytes(printed)
        return path

    def train(self, part: str, *changes: str, home: str = "home") -> dict[str, Any]:
        path = self.stage(
            f"{home}.{part}.json",
            *("train", PARTS[part], "--part", part, "--recipe", self.recipe),
            *("--data", *sorted(self.data.glob("*.train.*"))),
            *("--dev", *sorted(self.data.glob("*.dev.*"))),
            *(f"--set={part}.{change}" for change in changes),
            home=home,
        )
        return json.loads(path.read_text())[part]

    def generate(self, name: str) -> Path:
        system, *changes = RUNS[name]
        return self.stage(
            f"{name}.jsonl",
            *("generate", system, "--name", name, "--limit", self.targets),
            *("--inputs", self.data / "enabling.test.tsv.gz"),
            *(f"--set={change}" for change in changes),
            home=ABLATION if name.endswith(ABLATION) else "home",
        )

    def run(self) -> None:
        parts = {part: self.train(part) for part in PARTS}
        if not (self.work / ABLATION).exists():
            # A copy, so that the ablated parts do not become the latest in the main data folder.
            shutil.copytree(self.work / "home", self.work / "copying", dirs_exist_ok=True)
            (self.work / "copying").rename(self.work / ABLATION)
        for part in ("event-sampler", "candidate-generator"):
            parts[f"{part}, {ABLATION}"] = self.train(part, "pretrain_epochs=0", home=ABLATION)
        files = [self.generate(name) for name in RUNS]
        scores = json.loads(self.stage("scores.json", "score", *files, "--format=json").read_text())
        print_scores(scores["metrics"])
        rows = [
            [name, f"{part['seconds'] / 60:.1f}", listed(part["figures"])]
            for name, part in parts.items()
        ]
        print_table("Training", ["part", "minutes", "on dev data"], rows)
        print("Re-ranker on test data:", listed(self.test_ranker(parts["re-ranker"]["folder"])))

    def test_ranker(self, folder: str) -> dict[str, float]:
        path = self.work / "re-ranker.test.json"
        if not path.exists():
            from evalplatform.files import File
            from generation.engine.pair_classifier import PairClassifier
            from generation.systems.dip.data import read_pairs
            from generation.systems.dip.training import ranker_figures

            pairs = list(read_pairs(File.open(self.data / "relations.test.jsonl.gz")))
            path.write_text(json.dumps(ranker_figures(PairClassifier(Path(folder)), pairs)))
        return json.loads(path.read_text())


def print_scores(metrics: list[dict[str, Any]]) -> None:
    whole = {metric["name"]: metric for metric in metrics if not metric["group"]}
    for title, (runs, names) in TABLES.items():
        rows = [[name, *(cell(whole[name]["systems"].get(run)) for run in runs)] for name in names]
        print_table(title, ["", *runs], rows)
    runs = TABLES["Systems"][0]
    rows = [
        [metric["group"], *(cell(metric["systems"].get(run), counted=True) for run in runs)]
        for metric in metrics
        if metric["group"] and metric["name"] == LIKENESS[1]
    ]
    print_table(f"{LIKENESS[1]} by length", ["", *runs], rows)
    rows = [
        [name, f"{pair['a']} − {pair['b']}", cell(pair)]
        for name in [*LIKENESS, FOUND]
        for pair in whole[name]["pairs"]
        if "dip" in (pair["a"], pair["b"])
    ]
    print_table("Paired differences", ["", "runs", "difference"], rows)


def cell(estimate: dict[str, Any] | None, counted: bool = False) -> str:
    if estimate is None:
        return ""
    digits = 1 if estimate["value"] > 1 else 3
    text = f"{estimate['value']:.{digits}f}"
    if estimate["low"] != estimate["high"]:
        text += f" [{estimate['low']:.{digits}f}, {estimate['high']:.{digits}f}]"
    return f"{text}, n = {estimate['items']}" if counted else text


def listed(figures: dict[str, float]) -> str:
    return ", ".join(f"{label} {value:.2f}" for label, value in figures.items())


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    lines = [f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]]
    print(f"### {title}\n", *lines, "", sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--recipe", default="quick")
    parser.add_argument("--targets", type=int, default=100)
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    sys.path.insert(0, str(ROOT))
    Benchmark(given.data, given.work.resolve(), given.recipe, given.targets).run()
