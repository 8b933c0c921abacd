"""A pretrained causal model as a generator, shown the nearest training processes."""

import math
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from generation.engine.decoding.causal import Causal, CausalDecoder
from generation.engine.decoding.search import search
from generation.systems.subevent_writer.neighbours import Neighbours
from generation.systems.subevent_writer.options import AllAtOnceSettings, WriterSettings
from generation.systems.subevent_writer.processes import END, Process
from generation.systems.subevent_writer.writer import Proposal, Propose, distinct

# A word, not a blank line: many tokenizers join two line breaks into one token.
LAST_LINE = "Done."
# Enough of a new line to show that it does not begin with “Step”.
NOT_A_STEP = re.compile(r"\n(?!Step)(.{4}|.*\n)")


class Prompted:
    def __init__(self, folder: Path, model: str, examples: int, *, int8: bool = False) -> None:
        self.model = Causal(model, int8=int8)
        self.neighbours, self.examples = Neighbours(folder), examples
        self.step_token = self.model.first_token("Step")

    def proposer(self, settings: WriterSettings) -> Propose:
        decoder = CausalDecoder(self.model, settings.max_tokens)
        examples = cache(self._examples)

        def propose(processes: Sequence[Process]) -> list[Proposal]:
            so_far = [
                examples(process.title) + process.worded("\n") + "\n" for process in processes
            ]
            # A process has ended unless its next line begins with “Step”.
            ends = (1 - decoder.start(so_far)[:, self.step_token].exp()).tolist()
            prompts = [
                text + process.next_label() for text, process in zip(so_far, processes, strict=True)
            ]
            searches = search(
                decoder,
                decoder.start(prompts),
                width=settings.beams,
                max_tokens=settings.max_tokens,
                varied=settings.search == "varied",
                done=lambda text: "\n" in text,
            )
            proposals = []
            for process, beams, end in zip(processes, searches, ends, strict=True):
                texts = [(decoder.text(beam.tokens).split("\n")[0], beam.mean) for beam in beams]
                if process.steps and end > 0:
                    texts.append((END, math.log(end)))
                proposals.append(Proposal(distinct(texts)[: settings.beams], end))
            return proposals

        return propose

    def write_whole(self, titles: Sequence[str], settings: AllAtOnceSettings) -> list[str]:
        decoder = CausalDecoder(self.model, settings.max_tokens)
        too_many = f"Step {settings.max_steps + 1}:"
        searches = search(
            decoder,
            decoder.start([f"{self._examples(title)}{title}\nStep 1:" for title in titles]),
            width=settings.beams,
            max_tokens=settings.max_tokens,
            done=lambda text: too_many in text or bool(NOT_A_STEP.search(text)),
        )
        texts = [decoder.text(beams[0].tokens) for beams in searches]
        return [re.split(r"\n(?!Step \d+:)", text)[0] for text in texts]

    def _examples(self, title: str) -> str:
        """Write out the nearest training processes, with the nearest of all last."""
        nearest = self.neighbours.nearest([title], self.examples)[0]
        shown = [Process(other.title, tuple(other.sequences[0])) for other in reversed(nearest)]
        return "".join(process.worded("\n") + f"\n{LAST_LINE}\n\n" for process in shown)
