"""A fine-tuned T5 or BART as a generator."""

import math
from collections.abc import Sequence
from pathlib import Path

from generation.engine.decoding.search import search
from generation.engine.decoding.seq2seq import Seq2SeqDecoder
from generation.systems.subevent_writer.options import AllAtOnceSettings, WriterSettings
from generation.systems.subevent_writer.processes import END, Process
from generation.systems.subevent_writer.writer import Proposal, Propose, distinct


class FineTuned:
    def __init__(self, folder: Path, source_tokens: int, int8: bool = False) -> None:
        self.decoder = Seq2SeqDecoder(folder, source_tokens, int8=int8)
        self.end = self.decoder.wording.target(END)[0]

    def proposer(self, settings: WriterSettings) -> Propose:
        def propose(processes: Sequence[Process]) -> list[Proposal]:
            first = self.decoder.start(
                [f"{p.worded()} {p.next_label()}" for p in processes]
            ).clone()
            first[[row for row, p in enumerate(processes) if not p.steps], self.end] = -math.inf
            found = search(
                self.decoder,
                first,
                width=settings.beams,
                max_tokens=settings.max_tokens,
                varied=settings.search == "varied",
            )
            ends = first[:, self.end].exp().tolist()
            texts = [[(self.decoder.text(h.tokens), h.mean) for h in own] for own in found]
            return [Proposal(distinct(own), end) for own, end in zip(texts, ends, strict=True)]

        return propose

    def write_whole(self, titles: Sequence[str], settings: AllAtOnceSettings) -> list[str]:
        first = self.decoder.start(titles)
        found = search(self.decoder, first, width=settings.beams, max_tokens=settings.max_tokens)
        return [self.decoder.text(own[0].tokens) for own in found]
