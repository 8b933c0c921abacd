"""What the algorithms ask of their models."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from numpy.typing import NDArray

from generation.systems.dip.pairs import Pair


class Completion(NamedTuple):
    text: str  # without the prompt or the start
    ended: bool = True  # the model stopped by itself
    log_probability: float = 0.0  # only if it was asked for with `scored`


class Writer(Protocol):
    """A causal language model. Each of `starts` continues the one `prompt`."""

    def complete(
        self,
        prompt: str,
        starts: Sequence[str],
        max_tokens: int,
        choose: Callable[[NDArray], int] | None = None,
        until: str | None = None,
        scored: bool = False,
    ) -> list[Completion]:
        """`choose` picks a token from its logits, or else the likeliest is taken."""

    def next_logits(self, prompt: str, starts: Sequence[str]) -> NDArray: ...

    def piece(self, token: int) -> str: ...


class Infiller(Writer, Protocol):
    def beams(self, prompt: str, count: int, max_tokens: int) -> list[Completion]: ...


class Ranker(Protocol):
    def probabilities(self, pairs: Sequence[Pair]) -> list[float]:
        """P(precondition) for each pair."""

    def embed(self, texts: Sequence[str]) -> NDArray:
        """Vectors of unit length."""
