"""Lexical substitution: SemEval-2007, CoInCo and SWORDS."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from parvec.evaluate.items import Item, benchmark_lines, place_at, read_items
from parvec.text.files import Source
from parvec.text.lemmas import lemma_as
from parvec.text.tables import tab_cells

GUESSES = 10
Measures = dict[str, float]


@dataclass
class Case:
    """`gold` counts the people who gave each substitute; SWORDS also has their share of the votes."""

    item: Item
    gold: dict[str, int]
    candidates: list[str]
    votes: dict[str, float] | None = None


@dataclass
class Answer:
    guesses: list[str]  # lemmas, best first
    scores: dict[str, float]  # of those candidates that have one


def read_cases(source: Source) -> tuple[list[Case], Counter[str]]:
    """The items that have gold, and the reasons for which others were skipped."""
    if source.suffix == ".json":
        return _read_swords(source), Counter()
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


def is_single(word: str) -> bool:
    return " " not in word and "-" not in word


def _spelling(word: str) -> str:
    """SemEval's scorer takes "well-lit" for "well lit", and "non-stop" for "nonstop"."""
    return re.sub(r"^non[ -]", "non", word).replace("-", " ").replace("'", "", 1)


def gap(gold: Mapping[str, int], ranked: Sequence[str]) -> float:
    """Generalised average precision (Kishida 2005)."""

    def precisions(weights: Iterable[int]) -> float:
        total, running = 0.0, 0
        for rank, weight in enumerate(weights, 1):
            running += weight
            total += running / rank if weight else 0
        return total

    return precisions(gold.get(word, 0) for word in ranked) / precisions(
        sorted(gold.values(), reverse=True)
    )


def ranked_candidates(case: Case, answer: Answer) -> list[str]:
    """Those without a score come last."""
    single = filter(is_single, case.candidates)
    return sorted(single, key=lambda word: (-answer.scores.get(word, -1e300), word))


def score_case(case: Case, answer: Answer) -> Measures:
    """The measures that are defined for this item, as shares."""
    from scipy.stats import kendalltau

    measures: Measures = {}
    total = sum(case.gold.values())
    if total > 1:  # SemEval scores an item only if it has two responses
        counts = Counter[str]()
        for word, count in case.gold.items():
            counts[_spelling(word)] += count
        guesses = list(dict.fromkeys(map(_spelling, answer.guesses[:GUESSES])))
        hits = [counts[guess] for guess in guesses] or [0]
        measures |= {"best": hits[0] / total, "oot": sum(hits) / total, "P@1": hits[0] > 0}
        (mode, most), *others = Counter(case.gold).most_common(2)
        if not others or others[0][1] < most:
            measures |= {
                "best-mode": guesses[:1] == [_spelling(mode)],
                "oot-mode": _spelling(mode) in guesses,
            }
    gold = {word: count for word, count in case.gold.items() if is_single(word)}
    if gold:
        ranked = ranked_candidates(case, answer)
        measures["GAP"] = gap(gold, ranked)
        wanted, given = (
            [gold.get(w, 0) for w in ranked],
            [answer.scores.get(w, -1e300) for w in ranked],
        )
        if len(set(wanted)) > 1:
            measures["tau-b"] = kendalltau(wanted, given).statistic if len(set(given)) > 1 else 0
    return measures


def f10(
    cases: Sequence[Case], answers: Sequence[Answer], least_share: float, lenient: bool
) -> float:
    """SWORDS' measure: hits are pooled over the targets. Lenient drops unrated guesses first."""
    hits = guessed = wanted = 0
    for case, answer in zip(cases, answers, strict=True):
        votes = case.votes or {}
        good = {word for word, share in votes.items() if share >= least_share}
        guesses = answer.guesses
        if lenient:
            guesses = sorted(
                answer.scores.keys() & votes.keys(), key=lambda word: (-answer.scores[word], word)
            )
        hits += len(good.intersection(guesses[:GUESSES]))
        guessed += len(guesses[:GUESSES])
        wanted += min(len(good), GUESSES)
    return 2 * hits / (guessed + wanted) if hits else 0.0


def summarise(cases: Sequence[Case], answers: Sequence[Answer], skipped: Counter[str]) -> Measures:
    scores = list(map(score_case, cases, answers))
    measures = {
        name: 100 * fmean(values)
        for name in ("best", "best-mode", "oot", "oot-mode", "P@1", "GAP", "tau-b")
        if (values := [score[name] for score in scores if name in score])
    }
    if any(case.votes for case in cases):
        for name, share in (("acceptable", 0.5001), ("conceivable", 0.1)):
            measures[f"F10-{name}"] = 100 * f10(cases, answers, share, lenient=False)
            measures[f"F10-{name}-lenient"] = 100 * f10(cases, answers, share, lenient=True)
    skipped = skipped + Counter(
        {
            "from best and oot, one response": sum("best" not in score for score in scores),
            "from GAP, no single-word gold": sum("GAP" not in score for score in scores),
        }
    )
    return (
        measures
        | {"scored": len(cases)}
        | {f"skipped: {why}": count for why, count in skipped.items()}
    )
