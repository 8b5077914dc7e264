"""The rows of ENTRY, gathered under their headwords."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from parvec.escapes import visible
from parvec.interchange.dictionaries.records import spelt_out
from parvec.output.rows import Groups, Rows
from parvec.progress import counted

WHOLE = "DICTIONARY"  # the `verb` of the entries of many words
Row = dict[str, Any]
_SHARES = "of a random sample of lines, less any marked as not a sense, with 95% intervals"
_LISTS = ("examples", "collocates", "course")
_OTHERS = ("low", "high", "words", "narrow")  # which a word that has no line lacks


class Entry(NamedTuple):
    headword: str
    senses: list[Row]


@dataclass
class Dictionary:
    title: str
    language: str
    about: dict[str, str]
    entries: list[Entry]
    groups: Groups

    def senses(self) -> Iterator[Row]:
        return (sense for entry in self.entries for sense in entry.senses)

    def period(self, bucket: Any) -> str:
        if self.groups.are_periods and bucket in self.groups.spans:
            return "–".join(map(str, dict.fromkeys(self.groups.spans[bucket])))
        return str(bucket)


def has_entries(rows: Rows) -> bool:
    return rows.verb in ("ENTRY", WHOLE)


def dictionary_of(rows: Rows) -> Dictionary:
    """Its text has no character that XML cannot hold."""
    records = (dict(zip(rows.schema.names, row, strict=True)) for row in rows.tuples())
    senses = [
        dict.fromkeys(_OTHERS) | _clean(record | {name: record.get(name) or [] for name in _LISTS})
        for record in records
    ]
    entries = [Entry(word, list(own)) for word, own in groupby(senses, lambda s: s["headword"])]
    title = entries[0].headword if entries and rows.verb != WHOLE else _clean(rows.title)
    about = _clean(rows.about) | {"Shares": _SHARES}
    return Dictionary(title, rows.language, about, entries, rows.groups)


def _clean(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _clean(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_clean, value))
    return visible(value.replace("\n", " ").replace("\t", " ")) if isinstance(value, str) else value


def pos_of(sense: Row) -> str | None:
    return spelt_out(sense["pos"]) if sense["pos"] else None


def text_of(example: Row) -> str:
    return str(example["before"] + example["target"] + example["after"])


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def frequency_of(sense: Row) -> str:
    """As in "62% (55% to 69%), from 124 lines in a sample of the word's 1,200"."""
    if not sense["share"]:
        return "not found in the corpus" if not sense["lines"] else "not found in the sample"
    interval = f"{percent(sense['low'])} to {percent(sense['high'])}"
    base = f"{counted(sense['contexts'], 'line')} in a sample of the word's {sense['lines']:,}"
    return f"{percent(sense['share'])} ({interval}), from {base}"


def collocations_of(sense: Row) -> list[str]:
    """With a tilde for the headword."""
    patterns = {"left": "{} ~", "right": "~ {}"}
    return [patterns.get(near["side"], "{}").format(near["word"]) for near in sense["collocates"]]
