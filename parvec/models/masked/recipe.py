"""How a store's vectors are made, as `model.details` in its manifest records it."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from parvec.errors import ParvecError


@dataclass(frozen=True)
class Recipe:
    engine: str | None = None  # if none, the best that there is
    sample_by_sentence: bool = False  # which shuffle the stored vectors are the start of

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
