"""EPUB books: the pages that the spine lists, in its order."""

import json
import posixpath
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from parvec.text import html, styles
from parvec.text.archives import checked_content
from parvec.text.documents import Document, ReadOptions
from parvec.text.files import Source, is_damage


def read_epub(source: Source, options: ReadOptions) -> Iterator[Document]:
    left_out = Counter[str]()
    try:
        with zipfile.ZipFile(checked_content(source)) as book:
            container = ElementTree.fromstring(book.read("META-INF/container.xml"))
            path = container.findall(".//{*}rootfile")[0].attrib["full-path"]
            package = ElementTree.fromstring(book.read(path))
            names = _spine(package, posixpath.dirname(path))
            if _locked(book) & set(names):
                raise source.error("the book is locked (DRM), so its text cannot be read")
            sheets: dict[str, list[styles.Rule]] = {}
            texts = [text for name in names for text in _blocks(book, name, sheets, left_out)]
    except Exception as error:
        kinds = (zipfile.BadZipFile, ElementTree.ParseError, LookupError, ValueError, RuntimeError)
        if not (isinstance(error, kinds) or is_damage(error)):
            raise
        raise source.error(f"this is not an EPUB book that can be read ({error})") from error
    yield Document(_metadata(package), html.passages(texts, options, left_out), left_out)


def _blocks(
    book: zipfile.ZipFile, name: str, sheets: dict[str, list[styles.Rule]], left_out: Counter[str]
) -> list[str]:
    """Of one page. `sheets` keeps the rules of the style sheets that have been read."""
    data = book.read(name)
    page = html.parse(data.decode(json.detect_encoding(data)))
    links = page.css("link[rel=stylesheet][href]")
    paths = [_path(posixpath.dirname(name), link.attributes["href"] or "") for link in links]
    for path in set(paths) - sheets.keys():
        sheet = book.read(path) if path in book.namelist() else b""
        sheets[path] = styles.rules_of(sheet.decode("utf-8-sig", "replace"))
    return html.blocks(page, left_out, [rule for path in paths for rule in sheets[path]])


def _spine(package: ElementTree.Element, folder: str) -> list[str]:
    items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
    listed = (items[entry.get("idref")] for entry in package.iterfind(".//{*}itemref"))
    return [
        _path(folder, item.attrib["href"])
        for item in listed
        if not item.get("media-type", "").startswith("image/")
    ]


def _path(folder: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(folder, unquote(address.partition("#")[0])))


def _locked(book: zipfile.ZipFile) -> set[str]:
    if "META-INF/encryption.xml" not in book.namelist():
        return set()
    listing = ElementTree.fromstring(book.read("META-INF/encryption.xml"))
    return {_path("", entry.attrib["URI"]) for entry in listing.iterfind(".//{*}CipherReference")}


def _metadata(package: ElementTree.Element) -> dict[str, Any]:
    """Its date is left out: that is the edition's, not the work's."""

    def values(name: str) -> list[str]:
        found = package.iterfind(f".//{{http://purl.org/dc/elements/1.1/}}{name}")
        return [" ".join(element.text.split()) for element in found if element.text]

    return {"title": next(iter(values("title")), None), "author": "; ".join(values("creator"))}
