"""An XML element, whose children may still be on their way from the parser."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Self


@dataclass(slots=True)
class Element:
    """Its children can be gone through only once, and in order, unless it is `loaded` first."""

    name: str
    attributes: dict[str, str]
    line: int
    children: Iterable["Element | str"] = ()

    def loaded(self) -> Self:
        if not isinstance(self.children, list):
            self.children = [
                child if isinstance(child, str) else child.loaded() for child in self.children
            ]
        return self

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "").strip()

    def elements(self) -> Iterator["Element"]:
        return (child for child in self.children if not isinstance(child, str))

    def find(self, *path: str) -> Iterator["Element"]:
        """The elements named by the last of `path`, at any depth within those before it."""
        for child in self.elements():
            if child.name != path[0]:
                yield from child.find(*path)
            elif len(path) > 1:
                yield from child.find(*path[1:])
            else:
                yield child

    def pieces(self, without: Collection[str] = ()) -> Iterator[str]:
        for child in self.children:
            if isinstance(child, str):
                yield child
            elif child.name not in without:
                yield from child.pieces(without)

    def text(self, without: Collection[str] = ()) -> str:
        return tidy("".join(self.pieces(without)))

    def count_words(self) -> int:
        """A tag counts as a space, since the fields of a header often have none between them."""
        stretches = (stretch for piece in self.pieces() for stretch in piece.split())
        return sum(any(map(str.isalnum, stretch)) for stretch in stretches)


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
