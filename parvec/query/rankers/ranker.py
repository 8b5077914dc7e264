"""What every ranking method is: its settings, its needs, its SQL, and the parts behind a score."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

from parvec.query.question import Context, Lookup, Question
from parvec.query.sql import Sql, Tables, call, setting_value


class Unsuited(Exception):
    """The method cannot answer this kind of question."""


class Shortcut(NamedTuple):
    """The same scores for some questions, by way of what they share."""

    held: Tables  # worth keeping in memory for later questions
    steps: Tables
    scores: list[Sql]  # a table of `word` and `score` for each question


@dataclass(frozen=True)
class Ranker(ABC):
    """A method, with the settings chosen for it. What it cannot do raises `Unsuited`."""

    name: str
    meaning: str = ""
    trained: str | None = None  # what `parvec train` must have made
    settings: Mapping[str, Any] = field(default_factory=dict)
    given: tuple[str, ...] = ()  # the settings that the user named
    in_context: bool = True  # if not, the sentence only tells which form is meant
    proposes: bool = True  # if not, a benchmark only has it rank the candidates

    takes: ClassVar[tuple[str, ...]] = ()  # the settings that it accepts
    needs_contexts: ClassVar[bool] = False  # the stored vectors of the headword
    needs_vector: ClassVar[bool] = False  # of the sentence
    needs_fit: ClassVar[bool] = False
    needs_learnt_word: ClassVar[bool] = False

    @classmethod
    def like(cls, other: "Ranker") -> Self:
        return cls(**vars(other))

    def without(self, setting: str) -> Self:
        return replace(self, settings={n: v for n, v in self.settings.items() if n != setting})

    def chosen(self, *names: str) -> dict[str, Sql]:
        """Those of these settings that have a value, as named arguments of a macro."""
        return {name: self.setting(name) for name in self.settings if name in names}

    def setting(self, name: str, default: str | None = None) -> Sql:
        """A setting's value, or else the store's default."""
        if name in self.settings:
            return setting_value(name, self.settings[name])
        return call("getvariable", f"_{default or name}")

    def suited_to(self, context: Context | None, lookup: Lookup) -> "Ranker":
        """The ranker that the name stands for, given the context and the store."""
        return self

    def check(self, question: Question, lookup: Lookup) -> None:  # noqa: B027
        """Refuses a headword that its trained model lacks."""

    @abstractmethod
    def scores(self, question: Question) -> Sql:
        """A table of `word` and `score`."""

    def together(self, questions: Sequence[Question]) -> Shortcut:
        return Shortcut({}, {}, [self.scores(question) for question in questions])

    def terms(self, question: Question) -> Sql | None:
        """Each `_context`'s `_term` in the score of each `_filler`, if scores come from lines."""
        return None

    def similar_contexts(self, question: Question) -> Sql:
        """The `context_id` and `score` of each stored context, by likeness to the question's."""
        raise Unsuited

    def fitting(self, question: Question, filler: str) -> Sql:
        """The same by one filler's weight."""
        raise Unsuited

    def comparing(self) -> Self:
        """With only the settings that bear on how alike two contexts are."""
        return self

    def likeness(self, asked_windows: str, windows: str, cosines: str) -> Sql:
        """The `_sim` of each `_query` and `_context`, given tables of windows and of equation 2."""
        raise Unsuited

    def similarity(self, one: Question, other: Question) -> Sql:
        """The `score` of two words, or of two uses."""
        raise Unsuited

    def similarities(self, pairs: str, words: list[str]) -> Sql:
        """The `score` of each of a table of pairs, whose `_one` and `_other` are places in `words`."""
        raise Unsuited

    def latent_senses(self, question: Question) -> Sql | None:
        """The method's own senses of a word; None if it has those of the word's lines."""
        raise Unsuited
