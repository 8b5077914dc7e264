"""Tells the kinds of dictionary apart."""

from collections.abc import Iterator

from parvec.interchange.dictionaries import dmlex
from parvec.interchange.dictionaries.records import Fault, SenseRecord
from parvec.interchange.dictionaries.table import read_table
from parvec.interchange.dictionaries.tei import read_tei
from parvec.text.files import Source
from parvec.text.tei.elements import Element
from parvec.text.tei.markup import Markup


def read_dictionary(source: Source) -> Iterator[SenseRecord | Fault]:
    if source.suffix in (".xml", ".tei"):
        return _read_xml(source)
    return (source.suffix == ".json" and dmlex.read_json(source)) or read_table(source)


def _read_xml(source: Source) -> Iterator[SenseRecord | Fault]:
    """A file that was named by itself has no folder, so `Markup` follows nothing out of it."""
    markup = Markup(source)
    for root in markup.roots():
        if isinstance(root, Element):
            is_dmlex = root.name == "lexicographicResource" or "lexidma" in root.get("xmlns")
            yield from dmlex.read_xml(root) if is_dmlex else read_tei(root)
    for name in markup.not_included:
        yield Fault(None, f"{name} is outside the file; load it by itself")
