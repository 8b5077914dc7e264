"""Which files the user's paths give: folders, wildcards and archives are opened up."""

import glob
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from parvec.errors import ParvecError
from parvec.progress import counted, log
from parvec.text.archives import ARCHIVES, unpack
from parvec.text.documents import ReadOptions
from parvec.text.files import Source
from parvec.text.readers import BY_SUFFIX, FORMATS
from parvec.text.tei import included_files

_MOST_NAMED = 50
# These describe a corpus, and are no part of it.
_ABOUT = {f"{stem}.md" for stem in ("readme", "license", "licence", "changelog", "contributing")}


def find_sources(paths: Iterable[str | Path | Source], options: ReadOptions) -> list[Source]:
    """The files that `paths` name, with folders searched in the order of their names."""
    sources: list[Source] = []
    for source in (source for path in paths for source in matches(path, options.encoding)):
        sources += _in_folder(source, options) if source.path.is_dir() else [source]
    return [replace(source, among_others=len(sources) > 1) for source in sources]


def matches(path: str | Path | Source, encoding: str | None) -> list[Source]:
    """Windows shells leave wildcards to the program. A file's own name always wins."""
    if isinstance(path, Source):
        return [path]
    source = Source.of(path, encoding)
    if source.name == "-" or os.path.exists(source.path):
        return [source]
    pattern = str(source.path)
    # To Windows a bracket is no wildcard, and a folder's name may well have one.
    names = glob.glob(pattern.replace("[", "[[]"), recursive=True) or glob.glob(pattern)
    if "**" in pattern:  # it also matches the folders of the files that it matches
        names = [name for name in names if not os.path.isdir(name)]
    if not names:
        raise ParvecError(f"{source.name}: no such file or folder")
    return [Source.of(name, encoding) for name in sorted(names)]


def _in_folder(folder: Source, options: ReadOptions) -> list[Source]:
    def refuse(error: OSError) -> None:
        raise ParvecError(f"{error.filename}: cannot be read ({error.strerror})")

    found: list[Source] = []
    skipped: list[Source] = []
    for root, folders, names in os.walk(folder.path, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if {"manifest.json", "open.sql"} <= set(names):  # a store kept beside its corpus
            folders.clear()
            continue
        for link in (Path(root, name) for name in folders if Path(root, name).is_symlink()):
            log.warning("%s: skipped, as it links to a folder; name it to read it", link)
        for name in sorted(name for name in names if not name.startswith(".")):
            source = Source.of(Path(root, name), options.encoding)
            source = replace(source, folder=folder.path, found=True)
            wanted = source.suffix in ARCHIVES or _is_wanted(source, options)
            (found if wanted else skipped).append(source)
    _report(folder, "folder", found, skipped)
    # A file that another includes is read through that one.
    loose = (source for source in found if source.suffix not in ARCHIVES)
    included = included_files(
        source for source in loose if (options.input_format or BY_SUFFIX[source.suffix]) == "tei"
    )
    return [source for source in found if not included or source.path.resolve() not in included]


def in_archive(archive: Source, options: ReadOptions, new_path: Callable[[], Path]) -> list[Source]:
    """Copies of the files to read. An archive within it is skipped."""

    def wanted(source: Source) -> bool:
        return source.suffix not in ARCHIVES and _is_wanted(source, options)

    try:
        found, skipped = unpack(archive, wanted, new_path)
        _report(archive, "archive", found, skipped)
    except ParvecError as error:
        if not archive.found:
            raise
        log.warning("skipped %s", error.reason)
        return []
    return found


def _is_wanted(source: Source, options: ReadOptions) -> bool:
    kind = BY_SUFFIX.get(source.suffix)
    if options.input_format is None:
        return kind is not None and Path(source.name).name.lower() not in _ABOUT
    # Files of no known kind are taken to be of the format given, and so is marked-up text.
    return kind in (None, options.input_format) or (
        options.input_format == "text" and FORMATS[kind].is_markup
    )


def _report(place: Source, noun: str, found: list[Source], skipped: list[Source]) -> None:
    if skipped:
        kinds = ", ".join(sorted({source.suffix or "no extension" for source in skipped}))
        names = ", ".join(source.name for source in skipped[:_MOST_NAMED])
        more = f" and {len(skipped) - _MOST_NAMED:,} more" if skipped[_MOST_NAMED:] else ""
        files = counted(len(skipped), "file")
        log.warning(
            "%s: skipped %s of other kinds (%s): %s", place.name, files, kinds, names + more
        )
    if not found:
        raise place.error(
            f"the {noun} has no files to read",
            hint=f"parvec reads {', '.join(BY_SUFFIX)}; for other names, give --input-format",
        )
