import random

import polars as pl
import pytest

from parvec.text.lemmas import choose_lemmas, inflected_like
from parvec.text.tokens import Tokenizer


@pytest.mark.parametrize(
    ("text", "words", "options"),
    [
        ("The coach’s 9:30 x-ray, don't!", "the coach 's 9:30 x-ray , don't !", {}),
        ("U.S. O’Clock--3.5%", "u.s. o'clock -- 3.5 %", {}),
        ("<s> __ [a] “b”", '< s > __ [ a ] " b "', {}),
        ("co\u00adoperate \u200bnow", "cooperate now", {}),
        ("Привет, ΟΔΟΣ مَرْحَبًا नमस्ते।", "привет , οδος مرحبا नमस्ते ।", {}),
        ("L'homme qu’il aime aujourd'hui", "l' homme qu' il aime aujourd'hui", {"language": "fr"}),
        ("İstanbul IŞIK", "istanbul ışık", {"language": "tr"}),
        ("Do n't <s> a,b", "Do n't <s> a,b", {"tokenized": True, "keep_case": True}),
        (" \t", "", {}),
    ],
)
def test_words(text, words, options):
    assert [token.form for token in Tokenizer(**options).split(text)] == words.split()


def test_tokens_cover_all_visible_text_at_their_offsets():
    chance = random.Random(0)
    texts = [
        "".join(chance.choices("ab s'’-.1,_ é東😀\u0301\t\u200b", k=chance.randint(0, 30)))
        for _ in range(500)
    ]
    tokens = Tokenizer().split_all(pl.Series(texts))
    for index, text in enumerate(texts):
        spans = tokens.filter(sentence=index).select("start", "end").rows()
        assert "".join(text[a:b] for a, b in spans) == "".join(text.replace("\u200b", " ").split())


def test_a_typed_sentence_is_split_as_a_tokenised_corpus_is():
    known = {"do", "n't", "well", "-", "known", "e-mail", "mr.", "it", "."}
    tokens = Tokenizer().split("Don't e-mail well-known Mr. it.", known.__contains__)
    assert [token.form for token in tokens] == [
        "do",
        "n't",
        "e-mail",
        "well",
        "-",
        "known",
        "mr.",
        "it",
        ".",
    ]


def test_lemmas_follow_the_corpus():
    counts = {"leave": 9, "leaving": 4, "numbers": 30, "numb": 1}
    assert choose_lemmas(["left", "number", "mice", "qq"], counts, "en") == [
        "leave",
        "number",
        "mouse",
        "qq",
    ]
    assert choose_lemmas(["häuser"], {}, "de") == ["haus"]
    assert inflected_like("go", "walked", "VERB", "en") == "went"
