"""One commit that takes text out, adds text or both, and all that follows the text through it."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from parvec.ingest.carrying import carried
from parvec.ingest.copies import staying_copies
from parvec.ingest.metadata import with_values
from parvec.ingest.purging import purge
from parvec.ingest.removal import gaps_of, leaving_text, without_text
from parvec.ingest.stored_senses import unrecorded_lines, with_senses_moved
from parvec.ingest.succession import Succession
from parvec.jobs import Jobs
from parvec.models.registry import learnt_from_removed
from parvec.progress import counted, log, some_of
from parvec.schema.steps import Addition, Anchor, Cut, EntryOfFormat2, Labels, Step, lines_of
from parvec.schema.tables import PHRASE_STEP
from parvec.store import labels
from parvec.store.anchors import anchors_of
from parvec.store.database import Database
from parvec.store.engine import Connection, working_connection
from parvec.store.files import read_frame
from parvec.store.gaps import in_gaps
from parvec.store.manifest import Manifest
from parvec.store.writer import Writer

_MOST_HIDDEN = 1_000  # gaps; every query searches them, so more are purged at once
_NO_SENTENCES = dict.fromkeys(("sentence_id", "document_id", "first_token", "tokens"), pl.Int64)


def remove(writer: Writer, ids: list[int], jobs: Jobs) -> None:
    writer.verify(writer.manifest.files)
    held = pl.concat([read_frame(path, ["document_id"]) for path in writer.paths("documents")])
    leaving = held.filter(pl.col("document_id").is_in(ids))  # another writer may have come first
    if len(leaving):
        leaving = leaving.with_columns(given=pl.lit(""), is_older=False)
        with revising(writer, writer.manifest, leaving, jobs) as revision:
            revision.commit(revision.manifest)
    if outdated := learnt_from_removed(writer.manifest):
        log.warning("%s", outdated)


@contextmanager
def revising(
    writer: Writer, manifest: Manifest, leaving: pl.DataFrame, jobs: Jobs
) -> Iterator["Revision"]:
    """`leaving` has the documents that go, as `Origins.outdated` gives them."""
    with ExitStack() as opened:
        yield Revision(writer, manifest, leaving, jobs, opened)


class Revision:
    def __init__(
        self,
        writer: Writer,
        manifest: Manifest,
        leaving: pl.DataFrame,
        jobs: Jobs,
        opened: ExitStack,
    ) -> None:
        self._writer, self._leaving, self._jobs, self._opened = writer, leaving, jobs, opened
        self._succession: Succession | None = None
        self.manifest = manifest  # without the documents that go
        sentences = pl.DataFrame(schema=_NO_SENTENCES).with_columns(key=pl.lit(0, pl.UInt64))
        if len(ids := leaving["document_id"]):
            sentences, words = leaving_text(self._database, ids)
            self.manifest = without_text(writer, manifest, ids, sentences, words, jobs)
        self._sentences = sentences.join(leaving, "document_id", maintain_order="left")

    @cached_property
    def _database(self) -> Database:
        """The store as it was."""
        return self._opened.enter_context(closing(Database(self._writer.folder, self._jobs.share)))

    @cached_property
    def _connection(self) -> Connection:
        return self._opened.enter_context(
            working_connection(self._writer.scratch, self._jobs.share)
        )

    def succeeded_by(self, manifest: Manifest, added: pl.DataFrame, with_vectors: bool) -> Manifest:
        """Given the manifest with a new batch of the `added` documents, passes on what the old had."""
        writer = self._writer
        if not manifest.removed.tokens:
            return manifest
        sentences, occurrences = (
            [writer.path(file) for file in manifest.of(table) if file not in writer.manifest.files]
            for table in ("sentences", "occurrences")
        )
        succession = Succession(self._connection, self._sentences, added, sentences, occurrences)
        self._succession = succession
        if self._leaving.is_empty():
            return manifest
        limit = manifest.batches[-1].contexts if with_vectors else None
        files = carried(writer, self._database, self._connection, succession, limit)
        manifest = replace(manifest, files=[*manifest.files, *files])
        return self._with_corrections(manifest, succession.documents())

    def _with_corrections(self, manifest: Manifest, earlier: dict[int, int]) -> Manifest:
        """A field that a person set outlasts its file's text.

        Where that was not recorded, it is taken to be any field that the file now lacks.
        """
        writer, before = self._writer, self._writer.manifest
        corrected = writer.read(before, "corrections").group_by("document_id").agg("key")
        keys = dict(corrected.join(self._leaving, "document_id", "semi").iter_rows())
        older = set(self._leaving.filter("is_older")["document_id"])
        earlier = {new: old for new, old in earlier.items() if old in keys or old in older}
        if not earlier:
            return manifest
        was, now = self._records(before, [*earlier.values()]), self._records(manifest, [*earlier])
        values, overruled = {}, set()
        for new, old in earlier.items():
            lacking = [key for key in was[old] if old in older and key not in now[new]]
            if kept := {key: was[old].get(key) for key in (*keys.get(old, ()), *lacking)}:
                values[new] = kept
                overruled |= {key for key in kept if now[new].get(key, kept[key]) != kept[key]}
        if overruled:
            log.info(
                "kept the corrected %s, where the file says otherwise", some_of(sorted(overruled))
            )
        return with_values(writer, manifest, values, self._jobs) if values else manifest

    def _records(self, manifest: Manifest, ids: list[int]) -> dict[int, dict[str, Any]]:
        paths = map(self._writer.path, manifest.of("documents"))
        rows = pl.concat([read_frame(path, ["document_id", "_json"]) for path in paths])
        rows = rows.filter(pl.col("document_id").is_in(ids))
        return {number: json.loads(text) for number, text in rows.iter_rows()}

    def commit(self, manifest: Manifest) -> None:
        """Lines get their anchors before their text goes, and nobody labels in between."""
        writer = self._writer
        if not manifest.removed.tokens:
            writer.commit(manifest)
            return
        with labels.locked(writer.folder) as steps:
            moves = dict(writer.read(manifest, "moves").iter_rows())
            named = {n for step in steps for entry in step.entries for n in lines_of(entry)}
            now = {line: moves.get(line, line) for line in named}
            going = self._going({*now.values(), *unrecorded_lines(writer, manifest)})
            if anchors := [
                replace(going[now[n]], line=n) for n in sorted(named) if now[n] in going
            ]:
                labels.write_steps(writer.folder, _anchored(steps, anchors))
            lost = self._lost(steps, now)
            found = self._found(going, lost)
            passed = self._passed_to_copies(steps, now, going, found)
            followed = found | passed
            if further := {line: followed[at] for line, at in now.items() if at in followed}:
                rows = pl.DataFrame(
                    sorted((moves | further).items()), ["context_id", "now"], orient="row"
                )
                manifest = writer.with_rows(manifest, "moves", rows)
            if len(self._sentences):
                gaps = gaps_of(self._sentences)
                manifest = with_senses_moved(writer, manifest, gaps, self._successors, found)
            writer.commit(manifest)
        self._report(_labelled(steps, now), set(going), set(followed), set(passed))
        if (~writer.read(manifest, "gaps")["is_purged"]).sum() > _MOST_HIDDEN:
            purge(writer)

    def _going(self, lines: set[int]) -> dict[int, Anchor]:
        """The anchors of those of the lines whose text goes now."""
        ids = pl.Series(list(lines), dtype=pl.Int64)
        if (ids := ids.filter(in_gaps(gaps_of(self._sentences), ids))).is_empty():
            return {}
        sources = self._database.frame("SELECT document_id, source FROM _read('documents')")
        alike = ["source", "key"]
        sentences = self._sentences.join(sources, "document_id", maintain_order="left").select(
            copy=pl.int_range(1, pl.len() + 1).over(alike), copies=pl.len().over(alike)
        )
        anchors = anchors_of(self._database, ids.to_list())
        copies = sentences[self._rows_of([anchor.line for anchor in anchors])]
        return {
            anchor.line: replace(anchor, copy=copy, copies=count)
            for anchor, (copy, count) in zip(anchors, copies.iter_rows(), strict=True)
        }

    def _rows_of(self, lines: list[int]) -> pl.Series:
        """Each line's place among the sentences that go."""
        positions = pl.Series(lines, dtype=pl.Int64) % PHRASE_STEP
        return self._sentences["first_token"].search_sorted(positions, "right") - 1

    def _lost(self, steps: list[Step], now: dict[int, int]) -> list[Anchor]:
        """The anchors of the lines whose text went earlier, each with the id that it had last."""
        anchors = [replace(a, line=now.get(a.line, a.line)) for step in steps for a in step.anchors]
        ids = pl.Series([anchor.line for anchor in anchors], dtype=pl.Int64)
        are_lost = in_gaps(self._writer.read(self._writer.manifest, "gaps"), ids)
        return [anchor for anchor, is_lost in zip(anchors, are_lost, strict=True) if is_lost]

    def _successors(self, ids: pl.Series) -> pl.Series:
        return self._succession.successors(ids) if self._succession else ids.clear(len(ids))

    def _found(self, going: dict[int, Anchor], lost: list[Anchor]) -> dict[int, int]:
        if self._succession is None:
            return {}
        given = self._sentences["given"][self._rows_of(list(going))]
        return _follow(self._succession, going, dict(zip(going, given, strict=True)), lost)

    def _passed_to_copies(
        self,
        steps: list[Step],
        now: dict[int, int],
        going: dict[int, Anchor],
        found: dict[int, int],
    ) -> dict[int, int]:
        """The new ids of people's lines that would be lost, in documents that stay and repeat theirs.

        A line of which a person has ever said anything takes no other's label.
        """
        entries = (e for step in steps for e in step.entries if not isinstance(e, Cut | Addition))
        taken = {now[line] for entry in entries for line in lines_of(entry)}
        if not (lines := sorted(taken & going.keys() - found.keys())):
            return {}
        documents = self._sentences["document_id"][self._rows_of(lines)]
        old = self._sentences.filter(pl.col("document_id").is_in(documents.implode()))
        old = old.with_columns(given=pl.col("document_id").cast(pl.String))
        if (copies := staying_copies(self._database, old, self._leaving["document_id"])).is_empty():
            return {}
        paths = map(self._writer.paths, ("sentences", "occurrences"))
        succession = Succession(self._connection, old, copies, *paths)
        given = dict(zip(lines, map(str, documents), strict=True))
        heirs = _follow(succession, {line: going[line] for line in lines}, given, [])
        labelled, passed = _labelled(steps, now), {}
        for line in sorted(heirs, key=lambda line: line not in labelled):
            if heirs[line] not in taken:
                passed[line] = heirs[line]
                taken.add(heirs[line])
        return passed

    def _report(
        self, labelled: set[int], going: set[int], found: set[int], passed: set[int]
    ) -> None:
        if len(self._leaving):
            verb = "replaced" if self._succession else "removed"
            documents = counted(len(self._leaving), "document")
            touched = counted(len(labelled & going), "label")
            log.info("%s %s, with %s", verb, documents, touched)
        if kept := labelled & passed:
            log.info("passed %s to the same text in another document", counted(len(kept), "label"))
        if lost := labelled & going - found:
            log.warning(
                "the text of %s is gone; `FROM lost_labels` lists them, and each returns if its "
                "sentence does",
                counted(len(lost), "label"),
            )
        if back := labelled & found - going:
            log.info("found the text of %s again", counted(len(back), "lost label"))


def _follow(
    succession: Succession, going: dict[int, Anchor], given: dict[int, str], lost: list[Anchor]
) -> dict[int, int]:
    """The new ids of lines: by their very sentences, or else by their anchors."""
    same = zip(going, succession.successors(pl.Series(list(going), dtype=pl.Int64)), strict=True)
    found = {line: now for line, now in same if now is not None}
    changed = [anchor for line, anchor in going.items() if line not in found]
    return found | succession.find([*changed, *lost], given)


def _anchored(steps: list[Step], anchors: list[Anchor]) -> list[Step]:
    """A line's latest anchor is its only one, and stands in the first step that names it."""
    due = {anchor.line: anchor for anchor in anchors}
    renewed, found = set(due), []
    for step in steps:
        kept = [anchor for anchor in step.anchors if anchor.line not in renewed]
        own = [due.pop(line) for entry in step.entries for line in lines_of(entry) if line in due]
        found.append(replace(step, anchors=kept + own))
    return found


def _labelled(steps: list[Step], now: dict[int, int]) -> set[int]:
    """The lines that have a person's label."""
    lines: set[int] = set()
    for entry in (entry for step in steps if not step.undone for entry in step.entries):
        if isinstance(entry, Labels) or (
            isinstance(entry, EntryOfFormat2) and entry.how != "sense"
        ):
            is_given = entry.sense_id if isinstance(entry, Labels) else entry.name
            (lines.update if is_given else lines.difference_update)(now[n] for n in entry.lines)
    return lines
