"""Finds what a question's words and sentences refer to in a store."""

from collections.abc import Sequence

import duckdb
import polars as pl
import pyarrow as pa

from parvec.engine import sql_errors
from parvec.engine.lemmas import tagging_command
from parvec.engine.operations import Operations
from parvec.errors import ParvecError, Span, at, did_you_mean
from parvec.models.protocol import Slot
from parvec.models.registry import kind_of
from parvec.progress import counted, log
from parvec.query.question import Context, Headword
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, call, fill, literal_rows, render
from parvec.query.syntax import Reference, Target, Typed
from parvec.query.user_sql import Expression
from parvec.schema.scripts import TEXT, VIEWS
from parvec.store.confinement import check_expression
from parvec.store.regexes import full_match
from parvec.text.lemmas import are_forms
from parvec.text.slots import Place
from parvec.text.tokens import Tokenizer


class Resolver:
    """The compiler's `Lookup`."""

    def __init__(self, operations: Operations) -> None:
        self.operations = operations
        self._database, self._cache = operations.database, operations.cache
        self._calls, self._vector_provider = operations.calls, operations.vector_provider
        self._headwords = operations.headwords

    @property
    def can_fit(self) -> bool:
        return kind_of(self._database.manifest).can_fit

    @property
    def computes_vectors(self) -> bool:
        return kind_of(self._database.manifest).reads_text

    @property
    def tokenizer(self) -> Tokenizer:
        return self._calls.reader.tokenizer

    def default(self, setting: str) -> object:
        return self._database.value("SELECT getvariable(?)", [f"_{setting}"])

    def columns(self, view: str) -> list[str]:
        def look() -> list[str]:
            self._database.load()
            return [row[0] for row in self._database.rows("DESCRIBE FROM query_table(?)", [view])]

        return self._cache.of_text(("columns", view), look) if view in VIEWS else []

    def text_fields(self) -> list[str]:
        def look() -> list[str]:
            self._database.load(*TEXT)
            described = self._database.rows("DESCRIBE documents")
            return [name for name, kind, *_ in described if kind == "VARCHAR"]

        return self._cache.of_text("text fields", look)

    def word(self, target: Target) -> str:
        with at(target.span):
            return self._cache.get(
                ("word", target.text), lambda: self._calls.reader.target(target.text)
            )

    def occurs(self, word: str) -> bool:
        def look() -> bool:
            manifest = self._database.manifest
            # Imported vectors come with the counts of another corpus.
            if " " in word or (manifest.model and not kind_of(manifest).reads_text):
                self._database.load(*TEXT)
                return bool(self._database.rows("FROM _occurrences(?) LIMIT 1", [word]))
            return bool(self._database.value("SELECT _count FROM _words WHERE _word = ?", [word]))

        return self._cache.of_text(("occurs", word), look)

    def _has_tags(self) -> bool:
        sql = "FROM _located('occurrences') WHERE _pos IS NOT NULL LIMIT 1"
        return bool(self._cache.of_text(sql, lambda: self._database.rows(sql)))

    def require_tags(self, purpose: str) -> None:
        if not self._has_tags():
            raise ParvecError(
                f"{purpose} needs part-of-speech tags, and the store has none",
                f"to add them, run: {tagging_command(self._database)}",
            )

    def require_documents(self, documents: Sql, condition: Typed) -> None:
        self._database.load(*TEXT)
        sql = render(documents.limit(1))
        try:
            found = self._database.rows(sql)
        except duckdb.Error as error:
            raise sql_errors.explain(error, sql, [condition]) from error
        if not found:
            raise ParvecError("no document is in this group", span=condition.span)

    def warn_of_overlap(self, one: Sql, other: Sql) -> None:
        both = fill(
            "SELECT count(*) FROM :one SEMI JOIN :other USING (document_id)", one=one, other=other
        )
        if count := self._database.value(render(both)):
            log.warning("the groups overlap: both have %s", counted(count, "document"))

    def check_sql(self, expression: Sql, typed: Typed) -> None:
        if self._database.access.confined:
            sql = render(expression.copy())
            try:
                check_expression(self._database.connection, sql, typed.span)
            except duckdb.ParserException as error:
                raise sql_errors.explain(error, sql, [typed]) from error

    def check_regex(self, regex: str, span: Span | None) -> None:
        try:
            full_match(pa.array([""]), regex)
        except ValueError as reason:
            hint = "for a sign itself, put a backslash before it"
            raise ParvecError(f"this is no regular expression: {reason}", hint, span) from None

    def warn_if_untagged(self) -> None:
        if not self._has_tags():
            log.warning(
                "the store has no part-of-speech tags, so pos is NULL but for the lines of words "
                "that statements have asked about; to tag every line, run: %s",
                tagging_command(self._database),
            )

    def headword(self, target: Target) -> Headword:
        word = self.word(target)
        if not target.lemma:
            # Text that came tokenised may have "it's" both whole and cut.
            found = list(filter(self.occurs, self._calls.reader.targets(target.text)))
            if not found:
                self._require_word(word, target.span)
            return Headword(word, found or [word], typed=target.text)
        if " " in word:
            raise ParvecError("LEMMA takes one word, not a phrase", span=target.span)
        lemma = self._headwords.lemma(word, target.text)
        if not lemma.forms:
            raise self._lacks(word, target.span)
        for note in lemma.notes:
            log.info("%s", note)
        return self._headwords.of_lemma(word, target.text)

    def _require_word(self, word: str, span: Span | None) -> None:
        raise self._lacks(word, span)

    def _lacks(self, word: str, span: Span | None) -> ParvecError:
        self._database.manifest.require_text()
        self._database.load(*TEXT)
        if " " not in word and (forms := [f for f in self._headwords.forms(word) if f != word]):
            hint: str | None = f"it has {', '.join(forms[:5])}: try LEMMA {word}"
        else:
            nearest = self._database.rows("FROM _spelt_like(?)", [word[:100]])
            hint = did_you_mean(word, [near for (near,) in nearest])
        return ParvecError(f'"{word}" does not occur in the corpus', hint, span)

    def headword_at(self, target: Target, context: Context, may_lack: bool = False) -> Headword:
        found, word = context.word, self.word(target)
        if found and found != word and not target.lemma:
            chosen = found if self.occurs(found) or not self.occurs(word) else word
            self._note_form(found, word, chosen)
            target, word = Target(chosen, target.span), chosen
        if may_lack and not target.lemma and not self.occurs(word):
            self._note_lacking(word)
            return Headword(word, [word])
        return self.headword(target)

    def _note_lacking(self, word: str) -> None:
        log.warning('"%s" does not occur in the corpus, so this rests on the model alone', word)

    def _note_form(self, found: str, word: str, chosen: str) -> None:
        message = 'the sentence has "%s", a form of "%s"; using the contexts of "%s"'
        log.info(message, found, word, chosen)

    def locate(
        self, target: Target | None, reference: Reference, needs_vector: bool = True
    ) -> Context:
        with at(reference.span):
            if isinstance(reference.value, int):
                word = self.word(target) if target else None
                return self._stored(word, reference.value, needs_vector)
            if isinstance(reference.value, Place):
                slot = self._calls.reader.slot(reference.value)
                sentence = _marked(slot)
            else:
                sentence = reference.value
                slot = self._find(target, sentence)
            if needs_vector and reference.vector is None:
                self._check_surroundings(slot)
        written = slot.text[slot.start : slot.end]
        found = self.word(Target(written)) if written else None
        return Context(found, slot, sentence, given=reference.vector)

    def _find(self, target: Target | None, sentence: str) -> Slot:
        reader, word = self._calls.reader, self.word(target) if target else None
        try:
            return reader.find(sentence, word)
        except ParvecError:
            if not (word and target and target.lemma):
                raise
        # The corpus may know a form that the dictionary does not.
        forms = set(self._headwords.forms(word)) & {token.form for token in reader.split(sentence)}
        return reader.find(sentence, forms.pop() if len(forms) == 1 else word)

    def _check_surroundings(self, slot: Slot) -> None:
        around = _words([*slot.before, *slot.after])
        if not around:
            raise ParvecError(
                "the sentence has no words around the slot", "add some, or leave out IN"
            )
        unknown = self._calls.model.unknown(around)
        if unknown.issuperset(around):
            raise ParvecError(
                "none of the sentence's other words is known to the model",
                "use words that the corpus has, or leave out IN",
            )
        if unknown.issuperset(neighbours(slot)):
            log.warning(
                "the model does not know the words next to the slot (%s), so the answer says "
                "little about this sentence; use words that the corpus has, or leave out IN",
                ", ".join(neighbours(slot)),
            )

    def _stored(self, word: str | None, context_id: int, needs_vector: bool) -> Context:
        database = self._database
        database.load(*TEXT)
        rows = database.rows(
            "SELECT _target, _text, _tokens, _at, _length FROM _context_of(?)", [context_id]
        )
        if not rows:
            raise ParvecError(f"there is no context #{context_id}", "CONTEXTS lists a word's ids")
        found, text, tokens, position, length = rows[0]
        language = database.manifest.text.language
        if (
            word
            and not are_forms(found, word, language)
            and found not in self._headwords.forms(word)
        ):
            raise ParvecError(f'context #{context_id} is of "{found}", not of "{word}"')
        before, after = (tokens[:position], tokens[position + length :]) if tokens else ([], [])
        if needs_vector:
            self._vector_provider.ensure_vectors([found])
            if not database.rows("FROM _stored([?]) WHERE _context = ?", [found, context_id]):
                ((start, end),) = database.rows(
                    "SELECT _start, _end FROM _occurrences(?) WHERE _context = ?",
                    [found, context_id],
                )
                self._calls.model  # noqa: B018 - a store without one says so here
                log.info("#%d is outside the sample, so its vector is computed now", context_id)
                slot = Slot(text, start, end, before, after)
                return Context(found, slot, _marked(slot))
        return Context(found, Slot("", 0, 0, before, after), id=context_id)

    def has_edited_senses(self, headword: Headword) -> bool:
        ledger = self.operations.ledger
        return (
            bool(ledger.headwords)
            and ledger.history(self._headwords.owner(headword).name).is_edited
        )

    def sense_sample(
        self, headword: Headword, ranker: Ranker, where: Expression | None, sense: int | str
    ) -> Sql:
        sample = self.operations.sense_samples.draw(headword, ranker, where)
        is_wanted = pl.col("sense_id") == sample.inventory.find(sense)
        if len(sample.drawn) < (occurring := len(sample.population)):
            message = "SENSE looks in a sample of %d lines; WITH contexts = %d sorts every line"
            log.info(message, len(sample.drawn), occurring)
        columns = "context_id", "weight", "sense", "typicality"
        return literal_rows(sample.lines.select(*columns, is_wanted=is_wanted))

    def senses_of(self, headword: Headword, ranker: Ranker, lines: Sql) -> Sql:
        lemma, k = self._headwords.owner(headword), ranker.settings.get("k", 0)
        own = self.operations.populations.of_headword(lemma)["context_id"]
        self.operations.inventories.of(lemma, k, set(self._ids(lines)) & set(own))
        return call("context_senses", headword.argument, **ranker.chosen("k"), _of=lemma.name)

    def tag(self, headword: Headword, lines: Sql) -> None:
        untagged = fill(
            """SELECT context_id FROM _lines(:targets, FALSE) SEMI JOIN :lines USING (context_id)
            WHERE pos IS NULL AND sentence_id IS NOT NULL""",
            targets=headword.targets,
            lines=lines,
        )
        if ids := self._ids(untagged):
            self.operations.encodings.of(headword.targets, ids)

    def _ids(self, lines: Sql) -> list[int]:
        return self.operations.frame(fill("SELECT context_id FROM :lines", lines=lines))[
            "context_id"
        ].to_list()

    def require_trained(self, name: str) -> None:
        if not (name in self._database.manifest.trained or self._database.holds(name)):
            raise ParvecError(f"the store has no {name} model", f"run: parvec train {name}")

    def require_learnt(self, name: str, headword: Headword, words: Sql, hint: str) -> None:
        self._database.load(*TEXT)
        query = fill(
            "SELECT 1 FROM :words AS t(w) WHERE w IN (SELECT unnest(:targets)) LIMIT 1",
            words=words,
            targets=headword.targets,
        )
        if not self._database.rows(render(query)):
            raise ParvecError(f'the {name} model does not have "{headword.name}"', hint)


def neighbours(slot: Slot) -> list[str]:
    """The nearest word on each side. An n-gram model reaches further only through these."""
    return _words(slot.before)[-1:] + _words(slot.after)[:1]


def _words(tokens: Sequence[str]) -> list[str]:
    return [token for token in tokens if any(map(str.isalnum, token))]


def _marked(slot: Slot) -> str:
    text, start, end = slot[:3]
    return f"{text[:start]}[{text[start:end]}]{text[end:]}"
