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
NOT_A_STEP = re.compile(r"\n(?!Step)(.{4}|.*\n)")


class Prompted:
    def __init__(self, folder: Path, model: str, examples: int, int8: bool = False) -> None:
        self.model = Causal(model, int8)
        self.neighbours, self.examples = Neighbours(folder), examples
        self.step = self.model.first_token("Step")

    def proposer(self, settings: WriterSettings) -> Propose:
        decoder, examples = CausalDecoder(self.model, settings.max_tokens), cache(self._examples)

        def propose(processes: Sequence[Process]) -> list[Proposal]:
            lines = [examples(p.title) + p.worded("\n") + "\n" for p in processes]
            ends = (1 - decoder.start(lines)[:, self.step].exp()).tolist()
            prompts = [line + p.next_label() for line, p in zip(lines, processes, strict=True)]
            found = search(
                decoder,
                decoder.start(prompts),
                width=settings.beams,
                max_tokens=settings.max_tokens,
                varied=settings.search == "varied",
                done=lambda text: "\n" in text,
            )
            proposals = []
            for process, own, end in zip(processes, found, ends, strict=True):
                texts = [(decoder.text(h.tokens).split("\n")[0], h.mean) for h in own]
                if process.steps and end > 0:
                    texts.append((END, math.log(end)))
                proposals.append(Proposal(distinct(texts)[: settings.beams], end))
            return proposals

        return propose

    def write_whole(self, titles: Sequence[str], settings: AllAtOnceSettings) -> list[str]:
        decoder = CausalDecoder(self.model, settings.max_tokens)
        too_many = f"Step {settings.max_steps + 1}:"
        found = search(
            decoder,
            decoder.start([f"{self._examples(title)}{title}\nStep 1:" for title in titles]),
            width=settings.beams,
            max_tokens=settings.max_tokens,
            done=lambda text: too_many in text or bool(NOT_A_STEP.search(text)),
        )
        return [re.split(r"\n(?!Step \d+:)", decoder.text(own[0].tokens))[0] for own in found]

    def _examples(self, title: str) -> str:
        nearest = self.neighbours.nearest([title], self.examples)[0]
        shown = [Process(n.title, tuple(n.sequences[0])) for n in reversed(nearest)]
        return "".join(process.worded("\n") + f"\n{LAST_LINE}\n\n" for process in shown)
