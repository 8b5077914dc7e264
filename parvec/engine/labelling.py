"""Records labels, and takes them back."""

from collections import Counter
from dataclasses import replace

import polars as pl

from parvec.errors import ParvecError
from parvec.progress import counted, log, some_of
from parvec.query.inventory import as_spelt
from parvec.query.plan import Labelling
from parvec.query.question import Headword
from parvec.query.sql import render
from parvec.schema.lines import BY_LINE, BY_SENSE
from parvec.store.database import Database
from parvec.store.labels import Entry, Step, editing, person


class Overtaken(Exception):
    """Another writer has changed the labels from which a step was worked out."""


def names_of(database: Database, headword: Headword) -> dict[str, str | None]:
    """The names that the word's lines have, each with its gloss."""
    if not database.label_steps:
        return {}
    database.load()
    sql = """SELECT DISTINCT _name, _gloss FROM _labels LEFT JOIN _glosses($1) USING (_name)
        WHERE list_has_any(_forms, $1) ORDER BY 1"""
    return dict(database.rows(sql, [headword.targets]))


def entry(
    headword: Headword, name: str | None, gloss: str | None, how: str, lines: list[int]
) -> Entry:
    is_lemma = headword.lemma is not None
    return Entry(headword.name, is_lemma, headword.targets, name, gloss, how, sorted(lines))


def label(database: Database, labelling: Labelling, sql: str) -> pl.DataFrame:
    """Gives a name to the lines that a query lists."""
    headword, name, gloss = labelling.headword, labelling.name, labelling.gloss
    database.load()
    lines = database.frame(
        f"""SELECT context_id, how, _name AS was, _how AS was_how, _by AS whose
        FROM ({sql}\n) LEFT JOIN _labels ON _context = context_id ORDER BY context_id"""
    )
    _check_listed(labelling, lines)
    names = names_of(database, headword)
    if name is None:
        lines = lines.drop_nulls("was")
    elif labelling.renames:  # a sense may have the capitals of its own name changed
        name = as_spelt(name, [known for known in names if known not in lines["was"]])
    else:
        name = as_spelt(name, list(names))
    if lines.is_empty():
        raise ParvecError(
            f"no {'line' if name else 'labelled line'} matches, so nothing has changed"
        )
    if labelling.renames and name and gloss is None and not names.get(name):
        gloss = names.get(lines["was"][0])
    # The lines of a sense that only gets a gloss keep the record of who labelled them.
    named = lines.filter(pl.col("was").ne_missing(name)) if labelling.renames else lines
    entries = [
        entry(headword, name, gloss, str(how), some["context_id"].to_list())
        for (how,), some in named.group_by("how", maintain_order=True)
    ] or [entry(headword, name, gloss, BY_SENSE, [])]
    described = labelling.described and database.value(render(labelling.described))
    with editing(database.folder) as steps:
        if labelling.renames:
            check_unchanged(database, headword, steps)
        steps.append(Step(entries))
    if described:  # numbers depend on the sample and on k, so this may not be the one meant
        log.info("these lines were of %s", described)
    if labelling.renames and len(named) and name in names:
        log.info('merged with the sense "%s"; UNDO parts them again', name)
    if name and not labelling.renames:
        note_replaced(_lost(lines.filter(pl.col("was") != name)))
    return summary([replace(entries[0], lines=lines["context_id"].to_list())])


def check_unchanged(database: Database, headword: Headword, steps: list[Step]) -> None:
    if _about(headword, steps) != _about(headword, database.label_steps):
        raise Overtaken


def _about(headword: Headword, steps: list[Step]) -> list[Entry]:
    entries = (entry for step in steps if not step.undone for entry in step.entries)
    return [entry for entry in entries if set(entry.targets) & set(headword.targets)]


def _check_listed(labelling: Labelling, lines: pl.DataFrame) -> None:
    found = set(lines["context_id"])
    for context_id, span in labelling.ids.items():
        if context_id not in found:
            raise ParvecError(
                f'#{context_id} is not a line of "{labelling.headword.name}", so nothing is labelled',
                "CONTEXTS lists a word's ids; with LEMMA, those of its other forms too",
                span,
            )


def _lost(lines: pl.DataFrame) -> dict[int, str]:
    """Whose labels these lines lose, unless one person is plainly correcting their own."""
    is_meant = (pl.col("how") == BY_LINE) & (pl.col("whose") == person())
    lost = lines.filter(pl.col("was_how") != BY_SENSE, ~is_meant)
    return dict(lost.select("context_id", "whose").iter_rows())


def note_replaced(whose: dict[int, str]) -> None:
    if whose:
        log.warning(
            "this replaces %s by %s (%s); UNDO takes it back",
            counted(len(whose), "label"),
            some_of(sorted(set(whose.values()))),
            some_of([f"#{context_id}" for context_id in whose]),
        )


def undo(database: Database) -> pl.DataFrame:
    """Takes back this person's last step. It stays in the file, marked as undone."""
    with editing(database.folder) as steps:
        standing = [place for place, step in enumerate(steps) if not step.undone]
        own = [place for place in standing if steps[place].by == person()]
        if standing and not own:
            raise ParvecError(
                f"there is no LABEL by {person()} to undo; the last is by {steps[standing[-1]].by}",
                "to act for that person, set PARVEC_USER to the name",
            )
        if not own:
            raise ParvecError("there is no LABEL to undo")
        step = steps[own[-1]] = replace(steps[own[-1]], undone=True)
    words = sorted({entry.headword for entry in step.entries})
    log.info("took back the labels of %s from %s UTC", some_of(words), step.at)
    later = [steps[place] for place in standing if place > own[-1]]
    if kept := _lines_of([step]) & _lines_of(later):
        log.warning(
            "others have since labelled %s of these, and their labels stand",
            f"{len(kept):,}",
        )
    return summary(step.entries)


def _lines_of(steps: list[Step]) -> set[int]:
    return {line for step in steps for entry in step.entries for line in entry.lines}


def summary(entries: list[Entry]) -> pl.DataFrame:
    counts = Counter[tuple[str | None, str]]()
    for each in entries:
        counts[each.name, each.headword] += len(each.lines)
    return pl.DataFrame(
        [(name, lines, headword) for (name, headword), lines in counts.items()],
        {"name": pl.String, "lines": pl.Int64, "headword": pl.String},
        orient="row",
    )
