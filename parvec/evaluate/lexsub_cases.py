"""The items of SemEval-2007, CoInCo, SWORDS and TSAR, read from their files."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import fmean

from parvec.evaluate.items import Item, benchmark_lines, place_at, read_items
from parvec.text.files import Source
from parvec.text.lemmas import lemma_as
from parvec.text.slots import Place
from parvec.text.tables import tab_cells

GUESSES = 10  # that a measure looks at
SWORDS_GUESSES = 50  # as many as its own baselines give; the lenient measure finds its ten in them


@dataclass
class Case:
    """`gold` counts the people who gave each substitute; SWORDS also has their share of the votes."""

    item: Item
    gold: dict[str, int]
    candidates: list[str]
    votes: dict[str, float] | None = None
    wants_forms: bool = False  # TSAR's answers are inflected to fit the sentence; others are lemmas

    def candidates_to_score(self) -> list[str]:
        """SWORDS ranks them all; the others leave out those with a space or hyphen."""
        return list(filter(is_single, self.candidates)) if self.votes is None else self.candidates

    def guesses_wanted(self) -> int:
        return GUESSES if self.votes is None else SWORDS_GUESSES

    def relevance(self) -> Mapping[str, float]:
        """The weight that a ranking of the candidates is judged by, for each good substitute."""
        if self.votes is None:
            return {word: count for word, count in self.gold.items() if is_single(word)}
        return {word: share for word, share in self.votes.items() if share}


def is_single(word: str) -> bool:
    return " " not in word and "-" not in word


def read_cases(source: Source) -> tuple[list[Case], Counter[str]]:
    """The items that have gold, and the reasons for which others were skipped."""
    if source.suffix == ".json":
        return _read_swords(source), Counter()
    if _is_tsar(source):
        return [_tsar_case(source, *line) for line in _tsar_lines(source)], Counter()
    items = read_items(source)
    gold_file = source.path.with_name(
        re.sub(r"\.[^.]+(\.(gz|bz2|xz|zst))?$", "", source.path.name) + ".gold"
    )
    if not gold_file.exists():
        raise source.error(f"its gold file {gold_file.name} is not beside it")
    gold = read_gold(Source.of(gold_file, source.encoding))
    pooled: dict[str, set[str]] = defaultdict(set)
    listed = sorted(source.path.parent.glob("*.candidates"))
    for path in [p for p in listed if p.name[:3] == source.path.name[:3]] or listed:
        for name, words in read_candidates(Source.of(path, source.encoding)).items():
            pooled[name] |= words
    if not listed:  # as those files were made: the gold of all of a word's items
        for item in items:
            pooled[_pool(item.name)] |= gold.get(item.id, {}).keys()
    cases = [
        Case(item, gold[item.id], sorted(pooled[_pool(item.name)]))
        for item in items
        if gold.get(item.id)
    ]
    return cases, +Counter({"no gold": len(items) - len(cases)})


def _tsar_lines(source: Source) -> Iterator[tuple[int, list[str]]]:
    for number, line in source.lines():
        if line.strip():
            yield (
                number,
                [" ".join(cell.split()) for cell in tab_cells(unicodedata.normalize("NFC", line))],
            )


def _is_tsar(source: Source) -> bool:
    """Its lines have a sentence first, where other files of items have a name or a header."""
    if source.suffix not in (".tsv", ".txt"):
        return False
    _, (first, *others) = next(_tsar_lines(replace(source, errors="replace")), (0, [""]))
    return " " in first and bool(others) and others[0].lower() in first.lower()


def _tsar_case(source: Source, number: int, cells: list[str]) -> Case:
    if len(cells) < 3 or not cells[1]:
        raise source.error(
            "expected a sentence, a word and people's answers, with tabs between them",
            number,
            "TSAR's files with answers have gold in their names",
        )
    sentence, word, *answers = cells
    found = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", sentence, re.IGNORECASE)
    if not found:
        raise source.error(f'"{word}" is not in the sentence', number)
    item = Item(str(number), word, sentence, Place(sentence, *found.span()))
    return Case(item, Counter(answer.lower() for answer in answers if answer), [], wants_forms=True)


def _pool(name: str) -> str:
    return re.sub(r"(\.[nvar])\.[nvar]$", r"\1", name)


def _plain_lines(source: Source) -> Iterator[tuple[int, str]]:
    for number, line in benchmark_lines(source):
        if text := " ".join(tab_cells(line)).strip(",; "):
            yield number, unicodedata.normalize("NFC", text)


def read_gold(source: Source) -> dict[str, dict[str, int]]:
    gold: dict[str, dict[str, int]] = {}
    for number, line in _plain_lines(source):
        found = re.fullmatch(r".+?\s+(\S+)\s*::(.*)", line)
        entries = (
            [
                re.fullmatch(r"(.*?)\s*(?<!\S)(\d+)", e.strip())
                for e in found[2].split(";")
                if e.strip()
            ]
            if found
            else []
        )
        if not found or not all(entries):
            raise source.error("expected a line such as: side.n 303 :: part 4;view 1;", number)
        # SemEval's annotators wrote "pn" for a proper name.
        gold[found[1]] = {
            entry[1]: int(entry[2]) for entry in entries if entry and entry[1] not in ("pn", "")
        }
    return gold


def read_candidates(source: Source) -> dict[str, set[str]]:
    candidates = {}
    for number, line in _plain_lines(source):
        name, found, words = line.partition("::")
        if not found:
            raise source.error("expected a line such as: side.n::part;view", number)
        candidates[name.strip()] = {word.strip() for word in words.split(";") if word.strip()}
    return candidates


def _read_swords(source: Source) -> list[Case]:
    try:
        with source.text() as stream:
            data = json.load(stream)
        labels: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
        for key, entry in data["substitutes"].items():
            pos = data["targets"].get(entry["target_id"], {}).get("pos")
            votes = [
                label.startswith("TRUE")
                for label in data["substitute_labels"][key]
                if label != "UNSURE"
            ]
            labels[entry["target_id"]][
                lemma_as(entry["substitute"].lower().strip(), pos, "en")
            ] += votes
        cases = []
        for key, target in data["targets"].items():
            # Line breaks and tabs become spaces, one for one, so that the offset holds.
            text = re.sub(r"\s", " ", data["contexts"][target["context_id"]]["context"])
            offset, word = target["offset"], target["target"]
            before = re.sub(" +", " ", text[:offset])
            place = place_at(before + re.sub(" +", " ", text[offset:]), len(before), word)
            if place is None:
                raise ValueError(f"{word!r} is not at its offset")
            lemma = lemma_as(word.lower(), target["pos"], "en")
            rated = {word: votes for word, votes in labels[key].items() if votes and word != lemma}
            item = Item(
                key,
                word,
                place.text,
                place._replace(end=place.start + len(word)),
                lemma,
                target["pos"],
            )
            gold = {word: sum(votes) for word, votes in rated.items() if any(votes)}
            cases.append(
                Case(
                    item, gold, sorted(rated), {word: fmean(votes) for word, votes in rated.items()}
                )
            )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise source.error(f"this is not a SWORDS file ({error})") from error
    return cases
