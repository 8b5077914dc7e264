"""`parvec dictionary`: the senses of a file become inventories, in one step."""

import re
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress

import polars as pl

from parvec.engine import vocabulary
from parvec.engine.drafts import already_saved, clean_name, clean_text
from parvec.engine.engine import Engine
from parvec.engine.ledger import Overtaken
from parvec.errors import ParvecError
from parvec.interchange.dictionaries.reading import read_dictionary
from parvec.interchange.dictionaries.records import Citation, Fault, SenseRecord
from parvec.progress import counted, log, some_of
from parvec.query.syntax import Target
from parvec.schema.steps import Definition, Quotation
from parvec.senses.defining import defining, is_own_id
from parvec.text.files import Source
from parvec.text.lemmas import are_forms
from parvec.text.slots import Place

_PLACED_AT_ONCE = 30  # headwords; the senses of more are looked for when a question needs them
_MOST_NAMED = 100  # faults
_MOST_EXAMPLES, _LONGEST_TEXT = 50, 5_000
# The corpus's own tokeniser would take minutes over a large dictionary's examples, one at a time.
_WORD = re.compile(r"""[^\s'’‘"“”„«»()\[\].,;:!?¿¡…/*_~।،–—-]+""")
_BRACKETED = re.compile(r"\[([^\[\]]+)\]")


def load_dictionary(engine: Engine, source: Source) -> pl.DataFrame:
    """Returns the rows of the view `inventory` for the file's headwords."""
    engine.database.manifest.require_text()
    entries = read_entries(engine, source)
    step = define(engine, entries)
    size = f"{counted(sum(map(len, entries.values())), 'sense')} of {counted(len(entries), 'headword')}"
    if step:
        log.info("loaded %s, in step %d; UNDO takes it back", size, step)
    else:
        log.info("the store has these %s already", size)
    operations = engine.operations
    occurring = dict.fromkeys(operations.headwords.occurring(entries))
    if lacking := [headword for headword in entries if headword not in occurring]:
        log.info("the corpus has no line of %s", some_of(lacking))
    if len(occurring) > _PLACED_AT_ONCE:
        log.info("a word's shares are found when you ask about it; `parvec senses` finds them all")
        stored = operations.inventories.unrecorded(occurring)
        occurring = dict.fromkeys(name for name in occurring if name in stored)
    lemmas = map(operations.headwords.named, occurring)
    vocabulary.fit(operations, [lemma for lemma in lemmas if lemma.targets])
    return vocabulary.inventory_of(operations, list(entries))


def define(
    engine: Engine, entries: Mapping[str, Sequence[Definition]], keeps_found: bool = True
) -> int | None:
    """Returns the step, if anything has changed. It `keeps_found` senses, for an UNDO to bring back."""
    operations = engine.operations
    while True:
        engine.refresh()
        found, changes, every = [], [], operations.inventories.unrecorded(entries)
        for headword, entry in entries.items():
            history = operations.ledger.history(headword)
            unrecorded = every.get(headword, []) if keeps_found else []
            if own := list(defining(history.then(*unrecorded), entry)):
                found += unrecorded
                changes += own
        with suppress(Overtaken):
            step = operations.ledger.record(found, changes) if changes else None
            with already_saved(step) if step else nullcontext():
                operations.inventories.list_unplaced()
            return step


def read_entries(engine: Engine, source: Source) -> dict[str, list[Definition]]:
    """Each headword's senses in order. What cannot be used is named in warnings."""
    records = list(read_dictionary(source))
    faults = [record for record in records if isinstance(record, Fault)]
    senses = [record for record in records if isinstance(record, SenseRecord)]
    reader = _Reader(engine, faults)
    entries: dict[str, list[Definition]] = {}
    for sense in senses:
        try:
            definition = reader.definition(sense)
        except ParvecError as error:
            faults.append(Fault(sense.line, error.reason))
        else:
            entries.setdefault(definition.headword, []).append(definition)
    faults.sort(key=lambda fault: fault.line or 0)
    for line, reason in faults[:_MOST_NAMED]:
        log.warning("skipped %s", source.error(reason, line).reason)
    if more := faults[_MOST_NAMED:]:
        lines = [str(fault.line) for fault in more if fault.line]
        log.warning(
            "skipped %s more%s", f"{len(more):,}", f", on lines {some_of(lines)}" * bool(lines)
        )
    if not entries:
        raise source.error(
            "found no sense with a gloss or an example", hint="see docs/dictionary.md"
        )
    return entries


class _Reader:
    def __init__(self, engine: Engine, faults: list[Fault]) -> None:
        self._engine, self._faults = engine, faults
        self._headwords: dict[str, str] = {}

    def definition(self, sense: SenseRecord) -> Definition:
        word = clean_text(sense.headword)
        headword = self._headword(word)
        name = clean_name(sense.name) if sense.name else None
        gloss = _short(sense.gloss) if sense.gloss else None
        examples = []
        for example in dict.fromkeys(sense.examples):
            try:
                examples.append(self._quotation(example, word))
            except ParvecError as error:
                self._faults.append(Fault(example.line, error.reason))
        is_known = name and self._engine.operations.ledger.history(headword).named(name)
        if not (gloss or examples or is_known or is_own_id(sense.id)):
            which = f'"{name}"' if name else "a sense"
            raise ParvecError(f'{which} of "{word}" has no gloss or example to find it by')
        pos = clean_text(sense.pos) if sense.pos else None
        own_id = clean_text(sense.id or "")
        return Definition(headword, own_id, "", word, name, pos, gloss, examples[:_MOST_EXAMPLES])

    def _headword(self, word: str) -> str:
        if not any(map(str.isalnum, word)):
            raise ParvecError(f'the headword "{word}" has no letter or digit')
        if word not in self._headwords:
            own = self._engine.resolver.word(Target(word))
            name = self._headwords[word] = self._engine.operations.headwords.name_for(own, word)
            if name.lower() != own.lower():
                log.info('"%s" is a form of "%s", which gets its senses', word, name)
        return self._headwords[word]

    def _quotation(self, example: Citation, word: str) -> Quotation:
        text, start, end = self._place(_short(example.text), word, example.form)
        source = _short(example.source) if example.source else None
        return {
            "before": text[:start],
            "target": text[start:end],
            "after": text[end:],
            "source": source,
        }

    def _place(self, text: str, word: str, form: str | None) -> Place:
        """The word in brackets; else the first form of the headword, or a tilde for it."""
        tokenizer = self._engine.calls.reader.tokenizer
        wanted = list(map(tokenizer.word, _WORD.findall(form or word)))

        def first_in(stretch: str) -> tuple[int, int] | None:
            words = list(_WORD.finditer(stretch))
            for run in zip(*(words[start:] for start in range(len(wanted))), strict=False):
                pairs = zip((tokenizer.word(each[0]) for each in run), wanted, strict=True)
                if all(are_forms(*pair, tokenizer.language) for pair in pairs):
                    return run[0].start(), run[-1].end()
            return None

        marks = list(_BRACKETED.finditer(text))
        mark = next((mark for mark in marks if first_in(mark[1])), None)
        if mark is None and (span := first_in(text)):
            return Place(text, *span)
        if mark is None and len(marks) == 1:  # a form that the lemmatiser does not know
            mark = marks[0]
        if mark:
            start, end = mark.span()
            return Place(text[:start] + mark[1] + text[end:], start, start + len(mark[1]))
        if tilde := re.search(r"~(\w*)", text):
            start, written = tilde.start(), word + tilde[1]
            return Place(text[:start] + written + text[tilde.end() :], start, start + len(written))
        raise ParvecError(
            f'the example "{text[:60]}" has no form of "{word}"; if it has, put that in [brackets]'
        )


def _short(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        raise ParvecError(f"a gloss, example or source has over {_LONGEST_TEXT:,} characters")
    return clean_text(text)
