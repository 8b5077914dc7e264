"""Answers the compiler's questions about a store's words and contexts."""

from collections.abc import Iterator
from contextlib import contextmanager

from parvec.api.workspace import Workspace
from parvec.errors import ParvecError, Span, did_you_mean
from parvec.models.protocol import Slot
from parvec.progress import log
from parvec.query.plan import Context, Headword
from parvec.query.syntax import Reference, Target
from parvec.schema.scripts import TEXT
from parvec.text.lemmas import are_forms


@contextmanager
def at(span: Span | None) -> Iterator[None]:
    """Points an error at what the user typed."""
    try:
        yield
    except ParvecError as error:
        error.span = error.span or span
        raise


class StoreLookup:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._database = workspace.database

    @property
    def neural(self) -> bool:
        return self._workspace.kind == "masked"

    def word(self, target: Target) -> str:
        with at(target.span):
            return self._workspace.remember(
                ("word", target.text), lambda: self._workspace.reader.target(target.text)
            )

    def occurs(self, word: str) -> bool:
        def look() -> bool:
            if " " in word or self._workspace.kind == "imported":
                self._database.load(*TEXT)
                return bool(self._database.rows("FROM _occurrences(?) LIMIT 1", [word]))
            return bool(self._database.value("SELECT _count FROM _words WHERE _word = ?", [word]))

        return self._workspace.remember(("occurs", word), look)

    def _forms(self, word: str) -> tuple[str, list[str]]:
        """The lemma that `word` is or has, and its forms in the corpus."""
        sql = "SELECT _word FROM _words WHERE _count > 0 AND (list_contains(_lemmas, $1) OR _word = $1) ORDER BY 1"
        if not self._database.rows("FROM _words WHERE list_contains(_lemmas, ?) LIMIT 1", [word]):
            word = self._database.value("SELECT _lemma FROM _words WHERE _word = ?", [word]) or word
        return word, [form for (form,) in self._database.rows(sql, [word])]

    def headword(self, target: Target) -> Headword:
        word = self.word(target)
        if not target.lemma:
            if not self.occurs(word):
                raise self._lacks(word, target.span)
            return Headword(word, [word])
        if " " in word:
            raise ParvecError("LEMMA takes one word, not a phrase", span=target.span)
        lemma, forms = self._workspace.remember(("forms", word), lambda: self._forms(word))
        if not forms:
            raise self._lacks(word, target.span)
        log.info("LEMMA %s: %s", lemma, ", ".join(forms))
        return Headword(lemma, forms, lemma if self._database.manifest.text.tagged else None)

    def _lacks(self, word: str, span: Span | None) -> ParvecError:
        if not self._database.manifest.rows("words"):
            return ParvecError("the store has no text yet", "run `parvec ingest` with a corpus")
        if " " not in word and (forms := [f for f in self._forms(word)[1] if f != word]):
            hint: str | None = f"it has {', '.join(forms[:5])}: try LEMMA {word}"
        else:
            nearest = self._database.rows(
                """SELECT _word FROM _words WHERE _count > 0 AND abs(length(_word) - length($1)) < 3
                ORDER BY damerau_levenshtein(lower(_word), lower($1)), _count DESC LIMIT 1""",
                [word[:100]],
            )
            hint = did_you_mean(word, [near for (near,) in nearest])
        return ParvecError(f'"{word}" does not occur in the corpus', hint, span)

    def headword_at(self, target: Target, context: Context) -> Headword:
        found, word = context.word, self.word(target)
        if found and found != word and not target.lemma:
            chosen = found if self.occurs(found) or not self.occurs(word) else word
            log.info(
                'the sentence has "%s", a form of "%s"; using the contexts of "%s"',
                found,
                word,
                chosen,
            )
            target = Target(chosen, target.span)
        return self.headword(target)

    def locate(
        self, target: Target | None, reference: Reference, needs_vector: bool = True
    ) -> Context:
        word = self.word(target) if target else None
        with at(reference.span):
            if isinstance(reference.value, int):
                return self._stored(word, reference.value, needs_vector)
            try:
                slot = self._workspace.reader.find(reference.value, word)
            except ParvecError:
                slot = self._other_form(target, reference.value)
            if needs_vector:
                self._check_known(slot)
        written = slot.text[slot.start : slot.end]
        found = self.word(Target(written)) if written else None
        return Context(found, list(slot.before), list(slot.after), reference.value)

    def _other_form(self, target: Target | None, sentence: str) -> Slot:
        """With LEMMA, the corpus may know a form that the dictionary does not."""
        reader, word = self._workspace.reader, self.word(target) if target else None
        if target and target.lemma:
            forms = set(self._forms(str(word))[1]) & {
                token.form for token in reader.split(sentence)
            }
            word = forms.pop() if len(forms) == 1 else word
        return reader.find(sentence, word)

    def _check_known(self, slot: Slot) -> None:
        vocabulary = self._workspace.model.vocabulary
        around = [word for word in (*slot.before, *slot.after) if any(map(str.isalnum, word))]
        if not around:
            raise ParvecError(
                "the sentence has no words around the slot", "add some, or leave out IN"
            )
        if (
            not self.neural
            and not any(w[0].isdigit() for w in around)
            and not vocabulary.is_in(around).any()
        ):
            raise ParvecError(
                "none of the sentence's other words is known to the model",
                "use words that the corpus has, or leave out IN",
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
        if (
            word
            and not are_forms(found, word, database.manifest.text.language)
            and found not in self._forms(word)[1]
        ):
            raise ParvecError(f'context #{context_id} is of "{found}", not of "{word}"')
        before, after = (tokens[:position], tokens[position + length :]) if tokens else ([], [])
        if needs_vector:
            self._workspace.ensure_vectors([found])
            if not database.rows("FROM _stored([?]) WHERE _context = ?", [found, context_id]):
                start, end = database.rows(
                    "SELECT _start, _end FROM _occurrences(?) WHERE _context = ?",
                    [found, context_id],
                )[0]
                self._workspace.model  # noqa: B018 - a store without one says so here
                log.info("#%d is outside the sample, so its vector is computed now", context_id)
                return Context(
                    found, before, after, f"{text[:start]}[{text[start:end]}]{text[end:]}"
                )
        return Context(found, before, after, id=context_id)

    def require_trained(self, name: str, headword: Headword | None = None) -> None:
        if name not in self._database.manifest.trained:
            raise ParvecError(f"the store has no {name} model", f"run: parvec train {name}")
        if headword is None:
            return
        self._database.load(*TEXT)
        known = "SELECT target FROM _read('clusters')"
        if name != "clusters":
            known = f"SELECT _word FROM _embeddings WHERE _model = '{name}' AND _role = 'word'"
        if not self._database.rows(
            f"FROM ({known}) t(w) WHERE w IN (SELECT unnest(?)) LIMIT 1", [headword.targets]
        ):
            raise ParvecError(
                f'the {name} model does not have "{headword.name}"',
                "it covers the words that had vectors"
                if name == "clusters"
                else "it covers the commonest words; see --vocabulary",
            )
