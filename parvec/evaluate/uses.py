"""Reads sets of uses whose senses people have labelled."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

from parvec.evaluate.items import from_instance
from parvec.interchange.subvecs import Instance
from parvec.text.files import Source
from parvec.text.slots import Place
from parvec.text.tables import find_table, parse_number

_UNCLUSTERED = "-1"
_SEMEVAL_KEY, _SEMEVAL_CONTEXTS = "keys/gold/all.key", "contexts/xml-format/*.xml"
_COARSE_TEXTS = "*/test.data.txt"
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Use:
    word: str  # as the set names it, such as "plane_nn"
    id: str
    place: Place
    grades: Mapping[str, float]  # how well each sense applies; the best has 1
    period: str | None = None

    @property
    def sense(self) -> str | None:
        """The one that applies best; None if the annotators could not tell."""
        return max(self.grades, key=self.grades.__getitem__, default=None)


def read_uses(data: Source) -> list[Use]:
    """From a folder in the layout of DWUG, CoarseWSD-20 or SemEval-2013, or from a table."""
    uses = list(_from_folder(data) if data.path.is_dir() else _from_table(data))
    if not uses:
        raise data.error("found no uses")
    return uses


def _from_folder(data: Source) -> Iterator[Use]:
    for pattern, read in _LAYOUTS.items():
        if any(data.path.glob(pattern)):
            return read(data)
    inside = [path for path in data.path.iterdir() if path.is_dir() or path.suffix == ".csv"]
    known = [path for path in inside if path.is_file() or any(map(any, map(path.glob, _LAYOUTS)))]
    if len(known) == 1:
        return iter(read_uses(_within(data, known[0])))
    raise data.error(
        "this is not a folder of DWUG, CoarseWSD-20 or SemEval-2013",
        hint=f"it should hold {' or '.join(_LAYOUTS)}; or give a table of word, sentence and sense",
    )


def _within(data: Source, path: Path) -> Source:
    return replace(data, path=path, name=str(Path(data.name) / path.relative_to(data.path)))


def _place(source: Source, line: int | None, text: str, start: int, end: int) -> Place:
    """Offsets count the characters of the text as it is given; a store composes them."""
    before, word, after = (
        unicodedata.normalize("NFC", part) for part in (text[:start], text[start:end], text[end:])
    )
    if not word.strip() or end > len(text):
        raise source.error(f"the sentence has no word at characters {start} to {end}", line)
    before = before.lstrip() + word[: -len(word.lstrip())]
    after = word[len(word.rstrip()) :] + after
    word = word.strip()
    return Place(before + word + after.rstrip(), len(before), len(before + word))


def _span(source: Source, line: int, cell: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\(?(\d+)[:,] *(\d+)\)?", cell.strip())):
        raise source.error(f"{cell!r} is not a span of characters, such as 12:17", line)
    return int(found[1]), int(found[2])


def _dwug(data: Source) -> Iterator[Use]:
    for path in sorted(data.path.glob("data/*/uses.*")):
        word, source = path.parent.name, _within(data, path)
        senses = _dwug_senses(data, word)
        columns = "identifier", "grouping", "context", "indexes_target_token"
        for line, (name, period, text, span) in _tab_rows(source, *columns):
            place = _place(source, line, text, *_span(source, line, span))
            sense = senses.get(name, _UNCLUSTERED)
            grades = {} if sense == _UNCLUSTERED else {sense: 1.0}
            yield Use(unicodedata.normalize("NFC", word), name, place, grades, period)


def _dwug_senses(data: Source, word: str) -> dict[str, str]:
    paths = (path for path in data.path.glob("clusters/opt/*") if path.stem == word)
    if (path := next(paths, None)) is None:
        return {}
    rows = _tab_rows(_within(data, path), "identifier", "cluster")
    return {name: sense.strip() for _, (name, sense) in rows}


def read_graded_change(data: Source) -> dict[str, float]:
    """How far people's senses of each word differ between the two periods of a DWUG folder."""
    paths = sorted(data.path.glob("**/stats/opt/stats_groupings.*"))
    if not paths:
        hint = "a folder of DWUG holds stats/opt/stats_groupings.csv or .tsv"
        raise data.error("found no graded change", hint=hint)
    source, graded = _within(data, paths[0]), {}
    for line, (name, value) in _tab_rows(source, "lemma", "change_graded"):
        if value.strip().lower() not in ("", "nan"):
            graded[unicodedata.normalize("NFC", name)] = parse_number(source, value, line)
    return graded


def _tab_rows(source: Source, *columns: str) -> Iterator[tuple[int, list[str]]]:
    """Some columns of a DWUG file. Spaces are kept, since offsets count them."""
    rows = ((number, line.split("\t")) for number, line in source.lines() if line.strip())
    _, header = next(rows, (0, []))
    if lacking := [name for name in columns if name not in header]:
        raise source.error(f"the header lacks {', '.join(lacking)}", 1)
    wanted = [header.index(name) for name in columns]
    for number, cells in rows:
        if len(cells) <= max(wanted):
            raise source.error(f"the row has only {len(cells)} cells", number)
        yield number, [cells[index] for index in wanted]


def _coarse(data: Source) -> Iterator[Use]:
    for path in sorted(data.path.glob(_COARSE_TEXTS)):
        word, source = path.parent.name, _within(data, path)
        texts = [(number, line) for number, line in source.lines() if line]
        gold = _within(data, path.with_name("test.gold.txt"))
        senses = [line.strip() for _, line in gold.lines() if line]
        if len(senses) != len(texts):
            raise gold.error(f"has {len(senses):,} senses for {len(texts):,} uses")
        for (number, line), sense in zip(texts, senses, strict=True):
            index, _, text = line.partition("\t")
            tokens = text.split()
            if not (index.isdecimal() and int(index) < len(tokens)):
                raise source.error(f"{index[:20]!r} is not the index of a token", number)
            yield Use(word, f"{word}.{number}", _joined(tokens, int(index)), {sense: 1.0})


def _joined(tokens: list[str], index: int) -> Place:
    """Tokens as running text."""
    tokens = [unicodedata.normalize("NFC", token) for token in tokens]
    place = from_instance(Instance(tokens[index], "", index, tokens)).place
    assert place is not None
    return place


def _semeval(data: Source) -> Iterator[Use]:
    """Only the uses that the key has."""
    key = read_key(_within(data, data.path / _SEMEVAL_KEY))
    for path in sorted(data.path.glob(_SEMEVAL_CONTEXTS)):
        source = _within(data, path)
        try:
            for instance in ElementTree.parse(path).iter("instance"):
                name, text = instance.attrib["id"], instance.text or ""
                span = int(instance.attrib["tokenStart"]), int(instance.attrib["tokenEnd"])
                if name in key:
                    yield Use(path.stem, name, _place(source, None, text, *span), key[name])
        except (ElementTree.ParseError, KeyError, ValueError) as error:
            raise source.error(f"this is not a file of SemEval-2013 ({error})") from error


def read_key(source: Source) -> dict[str, dict[str, float]]:
    """The grades of each use, from lines such as `add.v add.v.1 sum/4 say/2`."""
    key = {}
    for number, line in source.lines():
        if len(cells := line.partition("!!")[0].split()) > 2:
            pairs = (cell.partition("/") for cell in cells[2:])
            grades = {
                sense: parse_number(source, grade or "1", number) for sense, _, grade in pairs
            }
            best = max(grades.values()) or 1
            key[cells[1]] = {sense: grade / best for sense, grade in grades.items()}
    return key


def _from_table(source: Source) -> Iterator[Use]:
    hint = "a table of uses has the columns word, sentence, offset and sense"
    table = find_table(source, ["sentence"], hint)
    is_semcor = {"lemma", "pos", "position", "lexsn"} <= set(table.names)
    needed = ("lemma", "pos", "position", "lexsn") if is_semcor else ("word", "sense")
    if lacking := [name for name in needed if name not in table.names]:
        raise source.error(f"the header lacks {' and '.join(lacking)}", table.header_line, hint)
    read = _semcor_row if is_semcor else _plain_row
    for count, (line, row) in enumerate(table, 1):
        if empty := [name for name in ("sentence", *needed) if name not in row]:
            raise source.error(f"the row has no {empty[0]}", line)
        yield read(source, line, {"id": str(count)} | row)


def _semcor_row(source: Source, line: int, row: dict[str, str]) -> Use:
    text, (start, end) = row["sentence"].replace("_", " "), _span(source, line, row["position"])
    _place(source, line, text, start, end)
    before = text[:start].split()
    place = _joined([*before, text[start:end], *text[end:].split()], len(before))
    return Use(f"{row['lemma']}.{row['pos'][0].lower()}", row["id"], place, {row["lexsn"]: 1.0})


def _plain_row(source: Source, line: int, row: dict[str, str]) -> Use:
    """The use is the word or a longer form of it; at an offset, it can be any form."""
    word, text = row["word"], row["sentence"]
    form = re.compile(rf"(?<!\w){re.escape(word)}\w*", re.IGNORECASE)
    if "offset" in row:
        offset = max(0, int(parse_number(source, row["offset"], line)))
        inside = bool(offset) and _WORD.match(text[offset - 1 : offset])
        found = None if inside else form.match(text, offset) or _WORD.match(text, offset)
        if found is None:
            reason = f"no word starts at offset {row['offset']}"
            raise source.error(reason, line, "offsets count characters from 0")
    elif len(every := list(form.finditer(text))) == 1:
        found = every[0]
    else:
        reason = f'"{word}" occurs {len(every)} times in the sentence'
        raise source.error(reason, line, "give its place in a column named offset")
    place = _place(source, line, text, *found.span())
    return Use(word, row["id"], place, {row["sense"]: 1.0}, row.get("period"))


_LAYOUTS: dict[str, Callable[[Source], Iterator[Use]]] = {
    "data/*/uses.*": _dwug,
    _COARSE_TEXTS: _coarse,
    _SEMEVAL_KEY: _semeval,
}
