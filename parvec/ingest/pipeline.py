"""The steps of an ingest. Each ends in a commit, and is skipped if the store already has its work."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from parvec.errors import ParvecError, UsageError
from parvec.ingest.compaction import compact
from parvec.ingest.dates import Dates
from parvec.ingest.documents import add_documents, spooled_records
from parvec.ingest.duplicates import number_documents, warn_of_doubled_text
from parvec.ingest.language import check_language, find_language
from parvec.ingest.lexicon import add_counts, count_words, lacks_spellings, priors, write_lexicon
from parvec.ingest.metadata import with_metadata
from parvec.ingest.metadata_table import MetadataTable
from parvec.ingest.model_choice import settle_model
from parvec.ingest.options import IngestOptions
from parvec.ingest.origins import Origins
from parvec.ingest.parts import parts_of, with_rewritten
from parvec.ingest.purging import purge
from parvec.ingest.reader import QueryReader
from parvec.ingest.removal import live_occurrences
from parvec.ingest.revision import revising
from parvec.ingest.sampling import shortfall, shortfall_of_last_batch
from parvec.ingest.segments import write_segments
from parvec.ingest.spelling import read_case
from parvec.ingest.spool import Spool, read_sources, spool_documents
from parvec.ingest.tagging import tag_part
from parvec.ingest.vectorise import check_room, vectorise
from parvec.jobs import Jobs
from parvec.models.arrays import Array
from parvec.models.corpus import Corpus, read_words, tokenizer_of
from parvec.models.kind import ModelKind
from parvec.models.ngram.files import write_stream
from parvec.models.registry import kind_of, learnt_from_removed
from parvec.progress import Progress, counted, log
from parvec.schema.tables import DRAWN, FROM_VECTORS, MODEL_FILES
from parvec.store.damage import thorough_damage
from parvec.store.database import Database
from parvec.store.engine import working_connection
from parvec.store.files import read_frame
from parvec.store.manifest import Batch, File, Manifest, Model, Removed
from parvec.store.writer import Writer
from parvec.text.dates import Order
from parvec.text.files import Source
from parvec.text.sources import find_sources
from parvec.text.tagger import Tagger

_REBUILT = (*MODEL_FILES, *FROM_VECTORS, "words", "fillers")  # by --retrain


def ingest(
    writer: Writer, paths: Iterable[str | Path | Source], options: IngestOptions, jobs: Jobs
) -> None:
    before = writer.manifest
    tagger = options.tagger and Tagger.named(options.tagger)
    if tagger and not (options.language or before.batches):
        options = replace(options, language=tagger.language)
    manifest = replace(before, text=options.text(before))
    if options.retrain:
        for file in before.without(*_REBUILT):
            writer.sound_path(file)
    else:
        writer.verify(before.files)
    table = MetadataTable.read(options.metadata, options.on) if options.metadata else None
    reading = options.reading(manifest.text, bool(options.language or before.batches))

    def is_text(source: Source) -> bool:
        return not (table and table.is_file(source))

    sources = list(filter(is_text, find_sources(paths, reading)))
    if not sources and not manifest.batches:
        raise UsageError("there is nothing to ingest", "name a file or a folder of text")
    if not tagger and before.tagger and (sources or _untagged(writer, before.tagger)):
        tagger = Tagger.named(before.tagger)

    spool, read = None, list[Source]()
    if sources:
        spool = spool_documents(
            read_sources(sources, reading, is_text, writer.scratch, jobs, read),
            writer.scratch,
            jobs.share,
            reading.rules,
        )
        if reading.language:
            check_language(spool, reading.language, is_given=bool(options.language))
        else:
            manifest = replace(manifest, text=replace(manifest.text, language=find_language(spool)))
    if table:
        table.settle_dates(manifest.text.language, options.date_order)
    kind, rebuild = settle_model(manifest, options)  # the usual model depends on the language
    limit = options.contexts or _usual_limit(manifest, kind)

    lazy = kind.lazy and options.words is None if options.lazy is None else options.lazy

    counts = None
    if spool:
        # A model that reads streams makes the same vectors again sooner than they are found.
        carries = lazy or not kind.reads_streams
        counts = _commit_text(writer, manifest, spool, read, table, limit, carries, options, jobs)
    elif table:
        writer.commit(with_metadata(writer, before, table, (), jobs))
    is_replaced = counts is not None and writer.manifest.removed != before.removed
    if counts is None and options.contexts:
        _raise_limit(writer, options.contexts, jobs)
    if tagger and _tag(writer, tagger, jobs):
        counts = None
    if rebuild and not _is_built(writer, kind.model):
        _build_model(writer, kind, limit, counts, jobs)
    if not lazy:
        _compute_vectors(writer, options, jobs, is_replaced and not rebuild)
    if sources and not table and writer.manifest.files == before.files:
        log.warning("nothing to add: the store already has this text")
    _advise(writer, kind)


def _commit_text(
    writer: Writer,
    manifest: Manifest,
    spool: Spool,
    read: list[Source],
    table: MetadataTable | None,
    limit: int,
    carries_vectors: bool,
    options: IngestOptions,
    jobs: Jobs,
) -> pl.DataFrame | None:
    """One commit takes out what the files no longer have, and adds what is new.

    Returns the words' counts, if anything is new.
    """
    origins = Origins(writer, manifest)
    outdated = origins.outdated(spool, read, options.replace, jobs)
    with revising(writer, manifest, outdated, jobs) as revision:
        extended, ids = None, None
        if spool.count or not len(outdated):
            extended, ids = add_text(
                writer,
                revision.manifest,
                spool,
                limit,
                jobs,
                options.keep_duplicates,
                options.date_order,
            )
        manifest, counts = revision.manifest if len(outdated) else writer.manifest, None
        if extended and ids is not None:
            manifest, added = origins.recorded(extended, spool, read, ids)
            warn_of_doubled_text(writer, manifest, jobs)
            manifest = revision.succeeded_by(manifest, added, carries_vectors)
        if table:
            manifest = with_metadata(writer, manifest, table, {s.name for s in read}, jobs)
        if extended:
            manifest, counts = _with_words(writer, manifest, jobs)
        if manifest != writer.manifest:
            revision.commit(manifest)
    return counts


def _advise(writer: Writer, kind: ModelKind) -> None:
    if outdated := learnt_from_removed(writer.manifest):
        log.warning("%s", outdated)
    words = read_frame(writer.paths("words")[0], ["word", "count", "quota"])
    made = sum(file.rows for file in writer.manifest.of("vectors") if file.part != DRAWN)
    if words["quota"].sum() > made:
        log.info("other words get their vectors when they are first asked about")
    language = writer.manifest.text.language
    for line in (kind.advice(writer.manifest.tokens, language) or "").splitlines():
        log.info("%s", line)


def _usual_limit(manifest: Manifest, kind: ModelKind) -> int:
    same_kind = manifest.model is None or manifest.model.kind == kind.name
    return manifest.batches[-1].contexts if manifest.batches and same_kind else kind.contexts


def add_text(
    writer: Writer,
    manifest: Manifest,
    spool: Spool,
    limit: int,
    jobs: Jobs,
    keep_duplicates: bool = False,
    date_order: Order | None = None,
) -> tuple[Manifest | None, Array]:
    """The manifest with the spool's new documents as a further batch (None if none is new), and
    the id of each spooled document (-1 if it is not new).
    """
    ids = number_documents(writer, manifest, spool, keep_duplicates, jobs)
    if spool.count and ids.max() < 0:
        return None, ids
    dates = Dates(partial(spooled_records, spool.documents), manifest.text.language, date_order)
    first_sentence = manifest.next_sentence
    files = write_segments(
        spool,
        ids,
        tokenizer_of(manifest),
        first_sentence,
        manifest.next_token,
        writer.paths("words")[0],
        jobs,
    )
    if not files:
        raise ParvecError("found no text in the input")
    added = Manifest(files=files)
    batch = Batch(
        manifest.next_token,
        added.rows("occurrences"),
        first_sentence,
        added.rows("sentences"),
        limit,
    )
    text = replace(
        manifest.text,
        own_tokens=manifest.text.own_tokens or manifest.text.tokenized or spool.own_tokens,
        tagged=manifest.text.tagged or spool.tagged,
    )
    if manifest.model and kind_of(manifest).reads_streams:
        vocabulary = read_frame(writer.paths("fillers")[0])["word"]
        sentences = [writer.path(file) for file in added.of("sentences")]
        files.append(write_stream(sentences, vocabulary, batch, writer.scratch, jobs))
    documents = add_documents(
        writer, manifest, spool.documents, ids, added.of("sentences"), dates, jobs
    )
    files = [*manifest.without("documents"), *documents, *files]
    return replace(manifest, text=text, batches=[*manifest.batches, batch], files=files), ids


def _counts(writer: Writer, manifest: Manifest, jobs: Jobs) -> pl.DataFrame:
    with Progress("Counting words"), working_connection(writer.scratch, jobs.budget) as connection:
        return count_words(connection, live_occurrences(writer, manifest), manifest.batches)


def commit_words(writer: Writer, manifest: Manifest, jobs: Jobs) -> pl.DataFrame:
    """Commits `manifest` with a `words` table to match; priors, lemmas and spellings stay."""
    manifest, counts = _with_words(writer, manifest, jobs)
    writer.commit(manifest)
    return counts


def _with_words(writer: Writer, manifest: Manifest, jobs: Jobs) -> tuple[Manifest, pl.DataFrame]:
    before = writer.manifest
    fillers = read_frame(writer.sound_path(manifest.of("fillers")[0]))
    settled = read_words(writer.sound_path(manifest.of("words")[0]))
    manifest, written = read_case(manifest, parts_of(writer, manifest, but=before.files), jobs)
    if manifest.batches[:-1] == before.batches and not lacks_spellings(settled):
        added = [file for file in manifest.files if file not in before.files]
        counts = add_counts(
            settled, _counts(writer, replace(manifest, files=added, removed=Removed()), jobs)
        )
    else:
        counts = _counts(writer, manifest, jobs)
    counts = counts.join(written, on="word", how="left")
    settled = settled.select("word", "lemma", "logprior", "written")
    total = manifest.model.tokens if manifest.model else manifest.tokens
    lexicon = write_lexicon(writer.scratch, counts, fillers, settled, manifest.text.language, total)
    return manifest.with_files(*lexicon), counts


def _untagged(writer: Writer, tagger: str) -> list[File]:
    return [file for file in writer.manifest.of("occurrences") if file.part != tagger]


def _tag(writer: Writer, tagger: Tagger, jobs: Jobs) -> bool:
    """Tags the parts that this tagger has not, with a commit for each; returns whether any was."""
    due, manifest = _untagged(writer, tagger.name), writer.manifest
    if due:
        tagger.warn_of_language(manifest.text.language)
    parts = [part for part in parts_of(writer, manifest) if part.listed in due]
    with Progress("Tagging", sum(file.rows for file in due)) as progress:
        for part in parts:
            tagged = tag_part(part, tagger, manifest, jobs, progress)
            commit_words(writer, with_rewritten(writer.manifest, {part.listed: tagged}), jobs)
    return bool(parts)


def _raise_limit(writer: Writer, limit: int, jobs: Jobs) -> None:
    manifest = writer.manifest
    if any(batch.contexts > limit for batch in manifest.batches) and manifest.rows("vectors"):
        log.warning("--contexts is lower than before, and vectors are never taken away")
    keeps = bool(manifest.rows("vectors"))
    batches = [replace(b, contexts=max(b.contexts * keeps, limit)) for b in manifest.batches]
    if batches != manifest.batches:
        # The larger sample may take in what questions drew, and a context has only one vector.
        files = [file for file in manifest.files if file.part != DRAWN]
        commit_words(writer, replace(manifest, batches=batches, files=files), jobs)


def _is_built(writer: Writer, model: Model) -> bool:
    """Whether the store has this very model, sound and made from all of its text."""
    manifest = writer.manifest

    return (
        manifest.model == replace(model, tokens=manifest.tokens)
        and not manifest.removed.learnt
        and not any(thorough_damage(writer.folder, file) for file in manifest.of(*_REBUILT))
        and not lacks_spellings(read_words(writer.paths("words")[0]))
    )


def _build_model(
    writer: Writer, kind: ModelKind, limit: int, counts: pl.DataFrame | None, jobs: Jobs
) -> None:
    """Makes the store what one ingest of all its text would have made, but for the vectors."""
    if not writer.manifest.tokens:
        raise ParvecError("the store has no text to make a model from")
    purge(writer)
    before = writer.manifest
    manifest = replace(
        before, batches=[Batch(0, before.next_token, 0, before.next_sentence, limit)]
    )
    if before.removed.tokens:
        gaps = writer.read(before, "gaps").with_columns(is_before_model=True)
        manifest = writer.with_rows(manifest, "gaps", gaps)
        manifest = replace(manifest, removed=replace(before.removed, learnt=0))
    fresh = counts is not None and manifest.batches == before.batches
    if counts is None or not fresh:
        manifest, written = read_case(manifest, parts_of(writer, manifest), jobs)
        counts = _counts(writer, manifest, jobs).join(written, on="word", how="left")
    vocabulary, files = kind.build(
        Corpus(writer.folder, manifest, counts, writer.paths("sentences"), writer.scratch, jobs)
    )
    fillers = priors(vocabulary, kind.filler_counts(counts, vocabulary), manifest.tokens)
    # Lemmas that were just chosen from the same counts need not be chosen again.
    settled = read_frame(writer.paths("words")[0])["word", "lemma"] if fresh else None
    files += write_lexicon(
        writer.scratch, counts, fillers, settled, manifest.text.language, manifest.tokens
    )
    writer.commit(
        replace(
            manifest,
            model=replace(kind.model, tokens=manifest.tokens),
            trained={name: how for name, how in manifest.trained.items() if name != "clusters"},
            files=manifest.without(*_REBUILT) + files,
        )
    )


def _compute_vectors(writer: Writer, options: IngestOptions, jobs: Jobs, is_replaced: bool) -> None:
    """After a replacement, only the new text's. Questions fill up the samples of the rest."""
    # Only this writer commits, and it adds vectors of other targets, so one snapshot serves.
    database = Database(writer.folder, jobs.share)
    try:
        targets = None if options.words is None else _listed_targets(database, options.words)
        since = writer.manifest.batches[-1].first_token if is_replaced and targets is None else 0
        due = shortfall_of_last_batch(database) if since else shortfall(database, targets)
        if len(due):
            check_room(writer.folder, writer.manifest, int(due["short"].sum()))
            for files in vectorise(database, due, writer.scratch, jobs, options.device, since):
                writer.add(*files)
            # Where vectors are made sentence by sentence, each file has a little of every word.
            if not (since or kind_of(writer.manifest).reads_streams):
                compact(writer, jobs)
    finally:
        database.close()


def _listed_targets(database: Database, words: list[str]) -> list[str]:
    reader = QueryReader(database)
    targets = sorted({reader.target(word) for word in words})
    lacking = database.rows(
        "SELECT t FROM unnest(?) u(t) WHERE NOT contains(t, ' ') "
        "AND t NOT IN (SELECT _word FROM _words WHERE _count > 0) ORDER BY t",
        [targets],
    )
    if lacking:
        some = ", ".join(word for (word,) in lacking[:5]) + (", ..." if lacking[5:] else "")
        log.warning("the corpus lacks %s of the list: %s", counted(len(lacking), "word"), some)
    return targets
