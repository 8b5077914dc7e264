"""Gives a labelled set's uses the senses of a dictionary, and scores those against people's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import nan
from statistics import fmean

from parvec.engine.dictionary_files import define, read_entries
from parvec.engine.engine import Engine
from parvec.errors import UsageError
from parvec.evaluate.evaluation import Evaluation, Measures
from parvec.evaluate.run_senses import labelled_words
from parvec.evaluate.uses import Use
from parvec.evaluate.uses_store import store_of_uses
from parvec.progress import Progress
from parvec.query.question import Headword
from parvec.schema.steps import Definition, Quotation

DICTIONARY_SETTINGS = ("contexts", "min_contexts")
_FEWEST_USES, _LEAST_LEFT_OUT = 10, 0.1


class _Word:
    """One word of a store of uses."""

    def __init__(
        self, engine: Engine, lemma: Headword, uses: dict[int, Use], entry: list[Definition]
    ) -> None:
        self._engine, self._lemma, self.uses = engine, lemma, uses
        self.entry = [replace(sense, headword=lemma.name) for sense in entry]
        self.glosses = [replace(sense, examples=[]) for sense in self.entry]

    def names(self, entry: Sequence[Definition]) -> dict[int, tuple[str, str | None]]:
        """Each line's sense and its name, with this entry as the only step."""
        operations = self._engine.operations
        step = define(self._engine, {self._lemma.name: entry}, keeps_found=False)
        inventory = operations.inventories.of(self._lemma, 0, list(self.uses))
        operations.ledger.undo(step)
        rows = inventory.lines["context_id", "sense_id"].rows()
        return {line: (sense, inventory.history.sense(sense).name) for line, sense in rows}

    def with_examples(self) -> tuple[list[Definition], set[int]]:
        """A sense with no example in the dictionary gets its first use, which is then not scored."""
        entry, spent = [], set()
        for sense in self.entry:
            examples = sense.examples[:1]
            own = [line for line, use in self.uses.items() if use.sense == sense.title]
            if own and not examples:
                examples = [_quotation(self.uses[own[0]])]
                spent.add(own[0])
            entry.append(replace(sense, examples=examples))
        return entry, spent

    def comebacks(self) -> Iterator[bool]:
        """For each common sense: whether, left out, most of its lines are in new groups that are mostly its."""
        counts = Counter(use.sense for use in self.uses.values())
        for sense in self.glosses:
            rest = [other for other in self.glosses if other is not sense]
            if rest and counts[sense.title] >= _LEAST_LEFT_OUT * len(self.uses):
                new = {line: s for line, (s, name) in self.names(rest).items() if name is None}
                own = Counter(s for line, s in new.items() if self.uses[line].sense == sense.title)
                sizes = Counter(new.values())
                found = sum(count for group, count in own.items() if 2 * count > sizes[group])
                yield 2 * found > counts[sense.title]


def _quotation(use: Use) -> Quotation:
    text, start, end = use.place
    return {"before": text[:start], "target": text[start:end], "after": text[end:], "source": None}


def run_dictionary(run: Evaluation) -> Measures:
    if run.dictionary is None:
        hint = "its names are the set's senses, and its headwords the set's words"
        raise UsageError("the dictionary task needs --dictionary FILE", hint)
    every, settings, too_few = labelled_words(run, "dictionary", _FEWEST_USES)
    entries: dict[str, list[Definition]] = {}
    for senses in read_entries(run.engine, run.dictionary).values():
        for sense in senses:
            entries.setdefault(sense.word.lower(), []).append(sense)
    # Some sets add a part of speech, as in "plane_nn" and "add.v".
    headwords = {word: word.lower().replace("_", ".").split(".")[0] for word in every}
    headwords |= {word: word.lower() for word in every if word.lower() in entries}
    words = {w: every[w][: settings.get("contexts")] for w in every if headwords[w] in entries}
    if not words:
        raise run.dictionary.error("it has none of the set's words")
    uses = [use for some in words.values() for use in some]
    right: tuple[list[bool], ...] = [], []
    offered, back, answers = list[bool](), list[bool](), list[dict[str, object]]()
    with (
        store_of_uses(run.engine, uses) as store,
        Progress("Placing senses", len(words)) as progress,
    ):
        for name, target in store.targets.items():
            own = {n: u for n, u in zip(store.context_ids, uses, strict=True) if u.word == name}
            lemma = store.engine.resolver.headword(target)
            word = _Word(store.engine, lemma, own, entries[headwords[name]])
            entry, spent = word.with_examples()
            plain, shown = word.names(word.glosses), word.names(entry)
            right[0].extend(plain[n][1] == own[n].sense for n in own)
            right[1].extend(shown[n][1] == own[n].sense for n in own if n not in spent)
            offered += (plain[n][1] is None for n in own)
            back += word.comebacks()
            answers += (
                {"word": name, "id": use.id, "gold": use.sense}
                | {"from_definitions": plain[n][1], "with_example": shown[n][1]}
                for n, use in own.items()
            )
            progress.advance()
    run.save(answers)
    commonest = (max(Counter(use.sense for use in some).values()) for some in words.values())
    return {
        "right from definitions": 100 * fmean(right[0]),
        "right with one example": 100 * fmean(right[1] or [nan]),
        "in a new group though defined": 100 * fmean(offered),
        "left-out senses that come back": 100 * fmean(back or [nan]),
        "commonest sense": 100 * sum(commonest) / len(uses),
        "words": len(words),
        "uses": len(uses),
        "senses left out": len(back),
        "skipped: words that the dictionary lacks": len(every) - len(words),
        "skipped: words with too few uses": too_few,
    }
