"""What a user asks of an ingest, settled against what the store already is."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from parvec.errors import ParvecError, UsageError, unknown
from parvec.jobs import DEFAULT_MEMORY, LEAST_MEMORY
from parvec.models.ngram.index import MAX_ORDER
from parvec.progress import size_text
from parvec.store.manifest import Manifest, Text
from parvec.text.dates import Order
from parvec.text.documents import ReadOptions
from parvec.text.files import Source
from parvec.text.languages import language_code
from parvec.text.plain import LAYOUTS
from parvec.text.readers import FORMATS

MAX_FILLERS = 10_000
_UNITS = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}


@dataclass(frozen=True)
class IngestOptions:
    """None means: as the store has it, or else the default."""

    lm: str | None = None
    contexts: int | None = None
    words: list[str] | None = None
    lazy: bool | None = None
    fillers: int | None = None
    order: int | None = None
    min_count: int | None = None
    retrain: bool = False
    language: str | None = None
    tokenized: bool | None = None
    keep_case: bool | None = None
    input_format: str | None = None
    layout: str | None = None
    text_column: str = "text"
    encoding: str | None = None
    device: str | None = None
    metadata: Source | None = None
    on: str | None = None
    date_order: Order | None = None
    keep_duplicates: bool = False
    replace: bool = False
    columns: str | Sequence[str] | None = None  # names, or one text with commas between them
    engine: str | None = None
    tagger: str | None = None

    def __post_init__(self) -> None:
        check_count("contexts", self.contexts)
        check_count("fillers", self.fillers, MAX_FILLERS)
        check_count("order", self.order, MAX_ORDER)
        check_count("min-count", self.min_count)
        if self.input_format not in (None, *FORMATS):
            raise unknown("input format", str(self.input_format), FORMATS)
        if self.layout not in (None, *LAYOUTS):
            raise unknown("layout", str(self.layout), LAYOUTS)
        if self.lazy and self.words is not None:
            raise UsageError("--lazy computes no vectors ahead, so it cannot go with --words")
        if self.on is not None and self.metadata is None:
            raise UsageError("--on says how rows of metadata are matched", "add --metadata FILE")
        check_encoding(self.encoding)

    def text(self, manifest: Manifest) -> Text:
        """The store's tokeniser, which is fixed once the store has text."""
        given = {
            name: value
            for name in ("language", "tokenized", "keep_case")
            if (value := getattr(self, name)) is not None
        }
        if self.language and self.language != manifest.text.language:
            given["language"] = language_code(self.language)
        if manifest.batches:
            for name, value in given.items():
                if value != (fixed := getattr(manifest.text, name)):
                    raise ParvecError(
                        f"the store was made with {name.replace('_', '-')} = {fixed}, "
                        f"and cannot take {value}",
                        "a store has one tokeniser: leave the option out, or make a new store",
                    )
        return replace(manifest.text, **given)

    def reading(self, text: Text, knows_language: bool) -> ReadOptions:
        layout = self.layout or ("sentences" if text.tokenized else None)
        names = self.columns.split(",") if isinstance(self.columns, str) else self.columns
        columns = tuple(name.strip().lower() for name in names) if names else None
        return ReadOptions(
            text.language if knows_language else None,
            self.input_format,
            layout,
            self.text_column,
            self.encoding,
            columns,
            text.rules,
        )


def check_count(name: str, value: int | None, most: int = 10**12) -> None:
    if value is not None and not (type(value) is int and 1 <= value <= most):
        raise UsageError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}")


def order_named(name: str | None) -> Order | None:
    orders = {order.value: order for order in Order}
    if name and name.lower() not in orders:
        raise unknown("order of dates", name, orders)
    return orders[name.lower()] if name else None


def check_encoding(encoding: str | None) -> None:
    try:
        "".encode(codecs.lookup(encoding or "utf-8").name)
    except LookupError:
        raise UsageError(f'unknown encoding "{encoding}"', "try cp1252 or utf-16") from None


def parse_memory(size: int | str | None) -> int:
    """Bytes, from a number of them or from text such as "4GB" or "512 MiB"."""
    found = re.fullmatch(
        r"(\d+\.?\d*) *([kmgt]?)(i?)b?", str(size or DEFAULT_MEMORY).strip().lower()
    )
    if not found:
        raise UsageError(f'"{size}" is not an amount of memory', "write it as in 4GB or 800MB")
    unit = 1024 ** list(_UNITS).index(found[2]) if found[3] else _UNITS[found[2]]
    if (memory := int(float(found[1]) * unit)) < LEAST_MEMORY:
        raise UsageError(f"parvec needs at least {size_text(LEAST_MEMORY)} of memory, not {size}")
    return memory
