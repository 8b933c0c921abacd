"""What a causal model wrote after a prompt."""

from typing import NamedTuple


class Completion(NamedTuple):
    text: str  # without the prompt or the start
    ended: bool = True  # the model stopped by itself
    log_probability: float = 0.0  # only if it was asked for with `scored`
