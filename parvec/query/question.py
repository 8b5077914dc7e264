"""A question about a word, once it is known what its words and sentences refer to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from parvec.errors import Span
from parvec.models.protocol import Slot
from parvec.query.sql import Sql, call
from parvec.query.syntax import Reference, Target, Typed
from parvec.text.tokens import Tokenizer

if TYPE_CHECKING:
    from parvec.query.rankers.ranker import Ranker
    from parvec.query.user_sql import Expression


@dataclass(frozen=True)
class Headword:
    """The targets whose contexts answer a question."""

    name: str
    targets: list[str]
    tagged_lemma: str | None = None  # the lemma, if some lines of the targets are of another
    lemma: str | None = None  # that the targets are forms of, if one was asked for
    typed: str = field(default="", compare=False)  # whose capital can tell two lemmas apart

    @property
    def argument(self) -> str | list[str]:
        return self.targets[0] if len(self.targets) == 1 else self.targets


@dataclass(frozen=True)
class Context:
    """The place of `word`: in a `sentence` that marks it, or the stored context `id`."""

    word: str | None
    slot: Slot
    sentence: str | None = None
    id: int | None = None
    given: Mapping[str, float] | None = None  # a vector that an item brings
    turn: int | None = None  # where the engine has put what the model says of it

    @property
    def is_new(self) -> bool:
        """Whether only the language model can give its vector."""
        return self.id is None and self.given is None

    @property
    def sides(self) -> tuple[list[str], list[str]]:
        return list(self.slot.before), list(self.slot.after)

    def vector(self) -> Sql:
        if self.id is not None:
            return call("subvec", self.id)
        if self.turn is not None:
            return call("_prepared_vector", self.turn)
        return call("slot", self.sentence, self.word)


@dataclass(frozen=True)
class Question:
    headword: Headword
    context: Context | None = None
    among: Sql | None = None  # the ids of the only contexts that count
    candidates: list[str] | None = None  # words that must get a score; others need not

    @property
    def word(self) -> str:
        """As the sentence has it, if there is one."""
        return (self.context and self.context.word) or self.headword.name

    def fit(self, *settings: Sql) -> Sql:
        """With all the settings that steer the model, or with none."""
        assert self.context is not None
        if self.context.turn is not None:
            return call("_prepared_fit", self.context.turn)
        arguments = self.context.sentence, self.context.word, self.candidates or []
        return call("fit_with" if settings else "fit", *arguments, *settings)


class Lookup(Protocol):
    """What the compiler asks about a store.

    Each method raises a `ParvecError`, with the span that it was given, if it has no answer.
    """

    @property
    def can_fit(self) -> bool:
        """Whether the store's model gives what `blend` needs."""

    @property
    def computes_vectors(self) -> bool:
        """Whether any line can get a vector; if not, questions rest on those that have one."""

    @property
    def tokenizer(self) -> Tokenizer: ...

    def default(self, setting: str) -> object: ...

    def columns(self, view: str) -> list[str]:
        """Empty for a name that is not one of the store's views."""

    def text_fields(self) -> list[str]:
        """The columns of `documents` that hold text."""

    def word(self, target: Target) -> str:
        """As the store would spell it, whether or not it has it."""

    def occurs(self, word: str) -> bool: ...

    def headword(self, target: Target) -> Headword: ...

    def locate(
        self, target: Target | None, reference: Reference, needs_vector: bool = True
    ) -> Context: ...

    def headword_at(self, target: Target, context: Context, may_lack: bool = False) -> Headword:
        """The headword for a context, in which the target may be inflected.

        If the corpus `may_lack` the word, that is a warning and no error.
        """

    def require_tags(self, purpose: str) -> None: ...

    def require_documents(self, documents: Sql, condition: Typed) -> None:
        """That a query for the documents that pass a condition finds some."""

    def warn_of_overlap(self, one: Sql, other: Sql) -> None:
        """If two queries for a `document_id` have some in common."""

    def check_sql(self, expression: Sql, typed: Typed) -> None:
        """That the session allows what a user wrote."""

    def check_regex(self, regex: str, span: Span | None) -> None: ...

    def has_edited_senses(self, headword: Headword) -> bool:
        """Whether people have had a hand in them."""

    def sense_sample(
        self, headword: Headword, ranker: "Ranker", where: "Expression | None", sense: int | str
    ) -> Sql:
        """A sample's `context_id`, `weight`, `sense` and `typicality`, and if each line `is_wanted`."""

    def senses_of(self, headword: Headword, ranker: "Ranker", lines: Sql) -> Sql:
        """Gives senses to the lines that a query lists, and returns their table of `context_senses`."""

    def tag(self, headword: Headword, lines: Sql) -> None:
        """Gives a `pos` to the lines that a query lists."""

    def require_trained(self, name: str) -> None: ...

    def require_learnt(self, name: str, headword: Headword, words: Sql, hint: str) -> None:
        """That the `words` of the trained model `name` hold the headword."""
