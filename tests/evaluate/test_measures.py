"""Small cases, worked by hand."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from parvec import ParvecError
from parvec.evaluate import lexsub, pairs, pseudo_words
from parvec.evaluate.items import Item, read_items
from parvec.evaluate.lexsub import Answer, Case
from parvec.text.files import Source

ITEM = Item("1", "bright", "a bright boy")


def source(name, content):
    Path(name).write_text(content, encoding="utf-8")
    return Source.of(name)


def test_gap():
    gold = {"a": 3, "b": 1}
    assert lexsub.gap(gold, ["a", "b", "c"]) == 1
    assert lexsub.gap(gold, ["c", "b", "a"]) == pytest.approx((1 / 2 + 4 / 3) / (3 / 1 + 4 / 2))


def test_semevals_measures():
    cases = [
        Case(ITEM, {"clever": 3, "smart": 1, "well lit": 1}, ["clever", "smart", "shiny"]),
        Case(ITEM, {"shiny": 1, "vivid": 1}, ["clever", "shiny", "vivid"]),  # it has no mode
        Case(ITEM, {"well lit": 1}, ["shiny"]),
    ]
    answers = [
        Answer(["smart", "well-lit", "dull", "clever"], {"smart": 2, "clever": 1}),
        Answer(["clever", "vivid"], {"clever": 3, "vivid": 2, "shiny": 1}),
        Answer([], {}),
    ]
    assert lexsub.summarise(cases, answers, Counter({"no gold": 2})) == pytest.approx(
        {
            "best": 100 * (1 / 5 + 0) / 2,
            "best-mode": 0,
            "oot": 100 * (5 / 5 + 1 / 2) / 2,
            "oot-mode": 100,
            "P@1": 50,
            "GAP": 100 * ((1 + 4 / 2) / (3 + 4 / 2) + (1 / 2 + 2 / 3) / 2) / 2,
            "tau-b": 100 * (1 / 3 - 2 / 6**0.5) / 2,
            "scored": 3,
            "skipped: no gold": 2,
            "skipped: from best and oot, one response": 1,
            "skipped: from GAP, no single-word gold": 1,
        }
    )


def test_swords_f10():
    cases = [Case(ITEM, {}, [], {"a": 0.6, "b": 0.5, "c": 0.1, "d": 0.0})]
    answers = [Answer(["x", "a", "d", "y", "c"], {"a": 3, "d": 2, "c": 1})]
    assert lexsub.f10(cases, answers, 0.5001, lenient=False) == 2 * 1 / (5 + 1)
    assert lexsub.f10(cases, answers, 0.1, lenient=False) == 2 * 2 / (5 + 3)
    assert lexsub.f10(cases, answers, 0.1, lenient=True) == 2 * 2 / (3 + 3)


def test_lenient_f10_filters_the_guesses_and_ignores_the_candidates_scores():
    cases = [Case(ITEM, {}, [], {"a": 0.6, "b": 0.9, "c": 0.0})]
    unrated = [f"x{number}" for number in range(12)]
    answers = [Answer([*unrated, "c", "a"], {"a": 3, "b": 2, "c": 1})]
    assert lexsub.f10(cases, answers, 0.5001, lenient=False) == 0
    assert lexsub.f10(cases, answers, 0.5001, lenient=True) == 2 * 1 / (2 + 2)


def test_lenient_f10_takes_ten_of_the_rated_guesses():
    votes = {f"w{number}": float(number >= 9) for number in range(12)}
    cases, answers = [Case(ITEM, {}, [], votes)], [Answer(["x", *votes], {})]
    assert lexsub.f10(cases, answers, 0.5001, lenient=True) == 2 * 1 / (10 + 3)


def test_swords_gap_keeps_phrases_and_weighs_by_the_share_of_votes():
    gold, candidates = {"well lit": 2, "sunny": 3}, ["half-lit", "sunny", "well lit"]
    swords = Case(ITEM, gold, candidates, {"half-lit": 0, "sunny": 3 / 10, "well lit": 2 / 4})
    semeval = Case(ITEM, gold, candidates)
    answer = Answer([], {"sunny": 2, "half-lit": 1})
    assert (swords.candidates_to_score(), semeval.candidates_to_score()) == (candidates, ["sunny"])
    assert lexsub.score_case(swords, answer)["GAP"] == pytest.approx(
        (0.3 / 1 + 0.8 / 3) / (0.5 / 1 + 0.8 / 2)
    )
    assert lexsub.score_case(semeval, answer)["GAP"] == 1


def test_pseudo_word_precisions():
    scores = np.array([[9, 0.5, 0.7, 0.1]])  # the query itself does not count
    found = pseudo_words.precisions(scores, np.array([0, 0, 1, 0]), np.array([0]))
    assert found == pytest.approx([0, 0, (1 / 2 + 2 / 3) / 2])


@pytest.mark.parametrize(
    "content",
    [
        "Word 1,Word 2,Human (mean)\nbus,tram,7.5\nbus,rat,1\n",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\nbus\ttram\tN\t7.5\t4\nbus\trat\tN\t1\t4\n",
        "bus-n tram-n 7.5\nbus-n rat-n 1\n",
        "My ratings\n\nWORD 1;WORD 2;SCORE\nbus;tram;7,5\n;;\nbus;rat;1\n",
        "Score,Word 1,Word 2\n7.5,bus,tram\n1,bus,rat\n",
    ],
    ids=["wordsim", "simlex", "men", "spreadsheet", "rating first"],
)
def test_layouts_of_rated_pairs(content):
    assert pairs.read_pairs(source("a.txt", content)) == [("bus", "tram", 7.5), ("bus", "rat", 1)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.preprocessed", "coach.n\t7\t5\tA coach , then the coach left .\n"),
        ("a.csv", 'ID,Word,Sentence,Offset\n7,coach,"A coach, then the coach left.",18\n'),
        (
            "a.jsonl",
            '{"id": 7, "word": "coach", "sentence": "A coach, then the coach left.", "offset": 18}',
        ),
    ],
)
def test_layouts_of_items(name, content):
    (item,) = read_items(source(name, content))
    assert (item.id, item.place) == ("7", ("A coach, then the coach left.", 18, 23))


def test_a_first_pair_without_a_rating_is_not_a_header():
    with pytest.raises(ParvecError, match="line 2: 'n/a' is not a number"):
        pairs.read_pairs(source("a.csv", "a,b,score\nbus,tram,n/a\nbus,rat,1\n"))


def test_pseudo_words_are_in_the_column_of_senses():
    groups = source("a.tsv", "senses\tword\tremarks\nbus tram\tcoach\tchecked\n")
    assert pseudo_words.read_groups(groups) == [["bus", "tram"]]


def test_a_wrong_offset_is_named():
    with pytest.raises(ParvecError, match='line 2: "coach" is not at offset 1'):
        read_items(source("a.csv", "word,sentence,offset\ncoach,A coach left,1\n"))
