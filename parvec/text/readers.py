"""Which reader a file gets, and which files a folder gives. A new format is one entry here."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from parvec.errors import ParvecError
from parvec.progress import counted, log
from parvec.text.conllu import read_conllu
from parvec.text.documents import Document, ReadOptions
from parvec.text.files import Source
from parvec.text.plain import read_plain
from parvec.text.records import read_delimited, read_jsonl, read_parquet
from parvec.text.tei import included_files, read_tei
from parvec.text.vertical import read_vertical

Reader = Callable[[Source, ReadOptions], Iterator[Document]]

FORMATS: dict[str, tuple[Reader, tuple[str, ...]]] = {
    "text": (read_plain, (".txt", ".text")),
    "jsonl": (read_jsonl, (".jsonl", ".ndjson", ".json")),
    "csv": (read_delimited, (".csv",)),
    "tsv": (read_delimited, (".tsv", ".tab")),
    "parquet": (read_parquet, (".parquet",)),
    "conllu": (read_conllu, (".conllu", ".conll", ".conllup")),
    "vertical": (read_vertical, (".vrt", ".vert", ".vertical")),
    "tei": (read_tei, (".xml", ".tei")),
}
_BY_SUFFIX = {suffix: name for name, (_, suffixes) in FORMATS.items() for suffix in suffixes}


def read_documents(source: Source, options: ReadOptions) -> Iterator[Document]:
    name = options.input_format or _BY_SUFFIX.get(source.suffix)
    if name is None:  # standard input, or a file that the user named outright
        with source.text() as stream:
            name = "jsonl" if stream.read(100).lstrip().startswith('{"') else "text"
    return FORMATS[name][0](source, options)


def find_sources(paths: Iterable[str | Path], options: ReadOptions) -> list[Source]:
    """The files that `paths` name, with folders searched in the order of their names."""
    sources: list[Source] = []
    for path in paths:
        source = Source.of(path, options.encoding)
        if source.path.is_dir():
            sources += _in_folder(source, options)
        elif source.path.exists() or source.name == "-":
            sources.append(source)
        else:
            raise ParvecError(f"{source.name}: no such file or folder")
    return sources


def _in_folder(folder: Source, options: ReadOptions) -> list[Source]:
    def refuse(error: OSError) -> None:
        raise ParvecError(f"{error.filename}: cannot be read ({error.strerror})")

    found, skipped = [], Counter[str]()
    for root, folders, names in os.walk(folder.path, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if {"manifest.json", "open.sql"} <= set(names):  # a store kept beside its corpus
            folders.clear()
            continue
        for name in sorted(name for name in names if not name.startswith(".")):
            source = replace(Source.of(Path(root, name), options.encoding), folder=folder.path)
            known = _BY_SUFFIX.get(source.suffix)
            # With --input-format, files of no known kind are taken to be of that format.
            if options.input_format in (None, known) if known else options.input_format:
                found.append(source)
            else:
                skipped[source.suffix or "no extension"] += 1
    if skipped:
        kinds = ", ".join(sorted(skipped))
        files = counted(skipped.total(), "file")
        log.warning("%s: skipped %s of other kinds (%s)", folder.name, files, kinds)
    if not found:
        raise folder.error(
            "the folder has no files to read",
            hint=f"parvec reads {', '.join(_BY_SUFFIX)}; for other names, give --input-format",
        )
    xml = (s for s in found if (options.input_format or _BY_SUFFIX[s.suffix]) == "tei")
    included = included_files(xml)
    return [source for source in found if not included or source.path.resolve() not in included]
