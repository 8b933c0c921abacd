"""Training processes, found by the similarity of their titles."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evalplatform.core.errors import UserError
from generation.engine.workspace import Progress, Workspace
from generation.systems.interface import Corpus, Part, Trained
from generation.systems.subevent_writer.checkpoints import describe, description, lasting_name
from generation.systems.subevent_writer.options import NeighbourOptions
from generation.systems.subevent_writer.processes import Process, read_corpus

BLOCK = 2048  # titles between two reports of progress


class Neighbour(NamedTuple):
    title: str
    similarity: float
    sequences: list[list[str]]


class Neighbours:
    def __init__(self, folder: Path) -> None:
        from safetensors.numpy import load_file

        self.encoder = _encoder(folder, description(folder, "index of titles")["encoder"])
        self.titles = list(json.loads((folder / "processes.json").read_text()).items())
        self.vectors = load_file(folder / "titles.safetensors")["vectors"]

    def nearest(self, titles: Sequence[str], count: int) -> list[list[Neighbour]]:
        """For each title, the `count` most similar, best first."""
        return [
            [
                Neighbour(self.titles[index][0], float(row[index]), self.titles[index][1])
                for index in (-row).argsort(kind="stable")[:count]
            ]
            for row in self.encoder.embed(titles) @ self.vectors.T
        ]


def save_index(processes: Sequence[Process], encoder: str | None, workspace: Workspace) -> None:
    """`encoder` names a sentence encoder. None means the GloVe vectors in the folder."""
    import numpy as np
    from safetensors.numpy import save_file

    by_title = defaultdict(list)
    for process in processes:
        by_title[process.title].append(process.steps)
    titles, blocks, model = list(by_title), [], _encoder(workspace.folder, encoder)
    for start in range(0, len(titles), BLOCK):
        workspace.progress(Progress(start / len(titles), "Indexing titles"))
        blocks.append(model.embed(titles[start : start + BLOCK]))
    save_file({"vectors": np.concatenate(blocks)}, workspace.folder / "titles.safetensors")
    (workspace.folder / "processes.json").write_text(json.dumps(by_title))


def _encoder(folder: Path, name: str | None) -> Any:
    if name is None:
        from generation.engine.encoders.glove import Glove

        return Glove.load(folder)
    from generation.engine.encoders.embedding import Embedder

    return Embedder(name)


def _check(corpus: Corpus, options: NeighbourOptions) -> None:
    read_corpus(corpus)
    if options.glove and not Path(options.glove).is_file():
        raise UserError(f"There is no GloVe file at {options.glove}.")


def _train(corpus: Corpus, options: NeighbourOptions, workspace: Workspace) -> Trained:
    encoder = None if options.glove else lasting_name(options.model)
    if options.glove:
        from generation.engine.encoders.glove import Glove

        Glove.read(Path(options.glove)).save(workspace.folder)
    save_index(read_corpus(corpus)[0], encoder, workspace)
    describe(workspace.folder, encoder=encoder)
    return Trained()


NEIGHBOURS = Part("neighbours", "Index of titles", NeighbourOptions, _check, _train)
