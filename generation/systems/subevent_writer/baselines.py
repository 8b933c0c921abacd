"""The paper's three baselines."""

import random
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from generation.systems.interface import Generate, Result
from generation.systems.subevent_writer.generators import (
    SEQUENCE_GENERATOR,
    load_generator,
    split_whole,
)
from generation.systems.subevent_writer.neighbours import NEIGHBOURS, Neighbours
from generation.systems.subevent_writer.options import (
    AllAtOnceSettings,
    NearestSettings,
    ZeroShotSettings,
)

REQUEST = "{} Generate the events to solve it."
REQUEST_TOKENS = 128
LIST_ITEM = re.compile(r"(?im)^[\s#*]*(?:step \d+[.:)]|\d+[.)](?!\d)|[-•*] )[ \t*]*(\S.*)")
SHOWN_NEIGHBOURS = 3


def load_all_at_once(folders: Mapping[str, Path], settings: AllAtOnceSettings) -> Generate:
    generator = load_generator(folders[SEQUENCE_GENERATOR.name])

    def generate(titles: Sequence[str], seed: int) -> list[Result]:
        texts = generator.write_whole(titles, settings)
        return [Result([split_whole(text)[: settings.max_steps]]) for text in texts]

    return generate


def load_nearest(folders: Mapping[str, Path], settings: NearestSettings) -> Generate:
    """Load the system. Its trace is `neighbours`: the nearest titles and their `similarity`."""
    neighbours = Neighbours(folders[NEIGHBOURS.name])

    def generate(titles: Sequence[str], seed: int) -> list[Result]:
        results = []
        for title, nearest in zip(
            titles, neighbours.nearest(titles, SHOWN_NEIGHBOURS), strict=True
        ):
            steps = random.Random(f"{seed} {title}").choice(nearest[0].sequences)
            shown = [{"title": other.title, "similarity": other.similarity} for other in nearest]
            results.append(Result([steps], {"neighbours": shown}))
        return results

    return generate


def load_zero_shot(folders: Mapping[str, Path], settings: ZeroShotSettings) -> Generate:
    """Load the system. Its trace is `answer`: the model's text before it was cut into steps."""
    from generation.engine.decoding.causal import Causal, CausalDecoder
    from generation.engine.decoding.search import Decoder, search
    from generation.engine.decoding.seq2seq import Seq2SeqDecoder, is_seq2seq

    model = (
        Seq2SeqDecoder(settings.model, REQUEST_TOKENS, masked=False, int8=settings.int8)
        if is_seq2seq(settings.model)
        else Causal(settings.model, int8=settings.int8)
    )

    def generate(titles: Sequence[str], seed: int) -> list[Result]:
        prompts = [REQUEST.format(title) for title in titles]
        if isinstance(model, Causal):
            decoder: Decoder = CausalDecoder(model, settings.max_tokens, chat=True)
        else:
            decoder = model
        first = decoder.start(prompts)
        searches = search(decoder, first, width=settings.beams, max_tokens=settings.max_tokens)
        answers = [decoder.text(hypotheses[0].tokens).strip() for hypotheses in searches]
        return [
            Result([split_answer(answer)[: settings.max_steps]], {"answer": answer})
            for answer in answers
        ]

    return generate


def split_answer(answer: str) -> list[str]:
    """Split an answer into the items of its list if it has one, and otherwise into sentences."""
    steps = LIST_ITEM.findall(answer) or re.split(r"(?<=[.!?])\s+|\n", answer)
    return [" ".join(step.replace("**", "").split()) for step in steps if re.search(r"\w", step)]
