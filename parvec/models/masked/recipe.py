"""How a store's vectors are made, as `model.details` in its manifest records it."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from parvec.errors import ParvecError


@dataclass(frozen=True)
class Recipe:
    """The defaults are those of format 1, which recorded nothing."""

    engine: str | None = None  # if none, any that works in float32
    framed: bool = False  # a sentence's first and last words are given company
    state_layer: int | None = None  # of the states that are stored, if any are
    sample_by_sentence: bool = False
    reprised: bool = False  # words may have several pieces, and the store keeps their spellings

    @classmethod
    def newest(cls, engine: str, depth: int) -> Self:
        return cls(engine, True, max(1, 11 * depth // 12), True, True)

    @classmethod
    def of(cls, details: dict[str, Any]) -> Self:
        try:
            return cls(**details)
        except TypeError as error:
            raise ParvecError(
                "the store's vectors were made in a way that this parvec does not know",
                "upgrade parvec",
            ) from error

    def details(self) -> dict[str, Any]:
        return asdict(self)
