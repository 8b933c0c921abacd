"""What the algorithms ask of their models."""

from collections.abc import Callable, Sequence
from typing import Protocol

from numpy.typing import NDArray

from generation.engine.completion import Completion
from generation.engine.span_pairs import SpanPair


class Writer(Protocol):
    """A causal language model. Each of `starts` continues the one `prompt`."""

    def complete(
        self,
        prompt: str,
        starts: Sequence[str],
        max_tokens: int,
        *,
        choose: Callable[[NDArray], int] | None = None,
        until: str | None = None,
        scored: bool = False,
    ) -> list[Completion]:
        """Continue each start. `choose` picks a token from its logits, or else the likeliest."""

    def next_logits(self, prompt: str, starts: Sequence[str]) -> NDArray: ...

    def piece(self, token: int) -> str: ...


class Infiller(Writer, Protocol):
    def beams(self, prompt: str, count: int, max_tokens: int) -> list[Completion]: ...


class Ranker(Protocol):
    def probabilities(self, pairs: Sequence[SpanPair]) -> list[float]:
        """Give P(precondition) for each pair."""

    def embed(self, texts: Sequence[str]) -> NDArray:
        """Give a vector of unit length for each text."""
