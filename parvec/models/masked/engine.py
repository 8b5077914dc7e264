"""What runs a masked model: pieces in, hidden states out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from parvec.models.arrays import Array
from parvec.models.masked.adapter import Adapter
from parvec.models.masked.pieces import Pieces

LONGEST = 512  # pieces, even if the model takes more
_PRODUCTS_AT_ONCE = 64


@dataclass(eq=False)
class Reading:
    """What the model made of a passage."""

    pieces: tuple[int, ...]
    states: Array  # for each layer that was asked for, and each piece
    final: Array  # what the output layer is given, for each wanted piece
    memory: list[Array] = field(default_factory=list)  # what the engine keeps for continuations


class Fork(NamedTuple):
    """Where a continuation leaves a passage that has been read: in place of `pieces[start:end]`.

    A continuation sees the rest of that cached prefix, and itself. Nothing sees it, so it costs
    only its own pieces, and the prefix serves any number of continuations.
    """

    prefix: Reading
    start: int
    end: int
    position: int  # of the continuation's first piece


class Passage(NamedTuple):
    """A whole input, with its opening and closing pieces; or, with a `fork`, a continuation."""

    pieces: tuple[int, ...]
    wanted: tuple[int, ...] = ()  # the indices at which words are to be predicted
    fork: Fork | None = None


class Outputs(NamedTuple):
    """The output layer, a row a piece. Its embeddings are centred on those of the whole words."""

    embeddings: Array
    lengths: Array
    bias: Array


# For each passage, the states of its wanted pieces at the adapter's last layer.
Adapted = Callable[[Sequence[Passage]], list[Array]]


class Engine(ABC):
    """Threads may share one."""

    pieces: Pieces
    words: dict[int, str]  # the pieces that are whole words
    outputs: Outputs
    depth: int
    window: int  # the longest passage
    # If not, a continuation is put into its prefix, and all of that is read again.
    can_continue = True
    pieces_at_once = 512

    @abstractmethod
    def read(
        self, passages: Sequence[Passage], layers: Sequence[int] = (), continued: bool = True
    ) -> list[Reading]:
        """Layers count from 1. If no piece is wanted, those above the last of them are not run.

        Passages that will not be `continued` from may take up where an adapted reading parted.
        """

    @abstractmethod
    def adapted(self, adapter: Adapter) -> Adapted:
        """The model with an adapter's changes. The layers below them are held only once."""

    @abstractmethod
    def products(self, vectors: Array) -> Array:
        """Each vector's product with each piece's output embedding."""

    def each_products(self, vectors: Array) -> Iterator[Array]:
        """The same a row at a time, in bounded memory."""
        for start in range(0, len(vectors), _PRODUCTS_AT_ONCE):
            yield from self.products(vectors[start : start + _PRODUCTS_AT_ONCE])

    def batches(self, passages: Sequence[Passage]) -> Iterator[list[Passage]]:
        """As many as are worth reading together, shortest first."""
        batch: list[Passage] = []
        for passage in sorted(passages, key=lambda passage: len(passage.pieces)):
            if batch and len(passage.pieces) * (len(batch) + 1) > self.pieces_at_once:
                yield batch
                batch = []
            batch.append(passage)
        if batch:
            yield batch


def centred(embeddings: Array, words: dict[int, str]) -> Array:
    """Output embeddings all point much the same way, which changes no probability."""
    found: Array = embeddings - embeddings[list(words)].mean(axis=0)
    return found
