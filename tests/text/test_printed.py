"""Words as they are printed: broken at line ends, in ligatures, or inside Gutenberg's wrapping."""

import logging
import textwrap
from pathlib import Path

import pytest

from parvec.text.tokens import Tokenizer
from tests.text.test_readers import read, sentences


@pytest.mark.parametrize(
    ("text", "words", "language"),
    [
        ("The oﬃce houſe ĳs", "the office house ijs", "en"),
        ("ΟΔΟΣ οδοσ ϲοφοϲ σ", "οδος οδος σοφος σ", "el"),
        ("ﻻ ﻛﺘﺎﺏ", "لا كتاب", "ar"),
        ("a👍🏽🇫🇷🇪🇸👩\u200d🔬1️⃣", "a 👍🏽 🇫🇷 🇪🇸 👩\u200d🔬 1️⃣", "en"),
        (
            "(https://a.org/x_(y)?q=it's). www.a.org, so",
            "( https://a.org/x_(y)?q=it's ) . www.a.org , so",
            "en",
        ),
        ('צה"ל צה״ל ח"כים ו"שלום"', 'צה"ל צה"ל ח"כים ו " שלום "', "he"),
        ("l'", "l'", "fr"),
        ("j'l'ai dit-il a-t-on", "j' l' ai dit - il a -t- on", "fr"),
        ("donne-le-moi va-t'en", "donne - le - moi va - t' en", "fr"),
        ("rendez-vous arc-en-ciel peut-être", "rendez-vous arc-en-ciel peut-être", "fr"),
    ],
)
def test_words(text, words, language):
    assert [token.form for token in Tokenizer(language).split(text)] == words.split()


def test_the_first_rules_stay_as_they_were():
    tokens = Tokenizer("fr", rules=1).split("oﬃce dit-il 👍🏽 www.a l'")
    assert [token.form for token in tokens] == "oﬃce dit-il 👍 🏽 www . a l '".split()
    assert read("a.txt", "govern-\nment", layout="wrapped", rules=1) == [({}, ["govern- ment"])]


def test_shapes_count_as_letters_and_are_shown_as_written(ingested):
    db = ingested(files={"a.txt": "The oﬃce shut. The office opened."})
    assert db.query("CONTEXTS office")["target"].sort().to_list() == ["office", "oﬃce"]


def test_the_corpus_and_the_store_settle_hyphens(ingested):
    broken = {
        "Zorb-\nlax": "Zorblax",  # the store has it whole
        "quib-\n\nnar": "quibnar",  # another file has it whole; a page ends
        "co-\noperate": "co-operate",  # commoner with its hyphen
        "well-\nmeaning": "well-meaning",
        "blen\xad\ndor": "blendor",
        "pre-\nand post-war": "pre- and post-war",
        "1914-\n18": "1914-18",
        "circum-\nstances": "circumstances",  # only the dictionary has it
        "so--\nso": "so-- so",
    }
    db = ingested(files={"a.txt": "A zorblax came."})
    Path("b.txt").write_text("".join(f"See {word} now.\n\n" for word in broken), encoding="utf-8")
    Path("c.txt").write_text("Quibnar, we co-operate, co-operate and cooperate.")
    db.ingest(["b.txt", "c.txt"], lazy=True)
    assert sentences(db)[1:-1] == [f"See {word} now." for word in broken.values()]


def test_spaces_tell_texts_apart_but_layout_does_not(ingested):
    texts = {"a.txt": "A nice cream.", "b.txt": "An ice cream.", "c.txt": " An  ice\tcream.\n\n"}
    assert sentences(ingested(files=texts)) == ["A nice cream.", "An ice cream."]


BOOK = "It was a dark night.\n\nShe read of Gutenberg and his press.\n\n"
HEADER = "The Project Gutenberg EBook of Night\n\nThis eBook is for the use of anyone.\n\n"
LICENCE = "\nSection 1. Terms.\n\nsubscribe to hear about new eBooks.\n\n"


@pytest.mark.parametrize(
    ("start", "end"),
    [
        (
            "*** START OF THE PROJECT GUTENBERG EBOOK NIGHT ***",
            "*** END OF THE PROJECT GUTENBERG EBOOK NIGHT ***",
        ),
        (
            "***START OF THIS PROJECT GUTENBERG EBOOK A LONG\nNIGHT***\n\nProduced by A\nand B",
            "End of Project Gutenberg's Night\n\n*** END OF THIS PROJECT GUTENBERG EBOOK ***",
        ),
        (
            "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*END*",
            "End of The Project Gutenberg Etext of Night",
        ),
        (
            "*SMALL PRINT! Ver.12.12.00 FOR COPYRIGHT PROTECTED ETEXTS*END*\n\n"
            "The Project Gutenberg Etext of Night\n\nScanned by A.",
            "End of this Etext of Night",
        ),
    ],
)
def test_gutenberg_books_in_a_row(start, end):
    whole = f"{HEADER}{start}\n\n{BOOK}{end}\n{LICENCE}"
    expected = read("b.txt", f"Mine.\n\n{BOOK}{BOOK}Mine too.")
    assert read("a.txt", f"Mine.\n\n{whole}{whole}Mine too.") == expected


def test_gutenbergs_older_banners():
    welcome = "**Welcome To The World of Free Plain Vanilla Electronic Texts**\n\nWe need you.\n\n"
    notice = "<<THIS ELECTRONIC VERSION OF THE WORKS\nIS COPYRIGHT 1990.>>\n\n"
    start, expected = "*END*THE SMALL PRINT!*END*\n\n", read("b.txt", BOOK * 2)
    assert read("a.txt", f"{welcome}{HEADER}{start}{BOOK}{notice}{BOOK}") == expected
    assert read("a.txt", f"Project Gutenberg's Etext of Night\n\n{BOOK}{BOOK}") == expected


def test_gutenbergs_postscript_and_its_note_of_other_versions():
    start = (
        "*** START OF THE PROJECT GUTENBERG EBOOK NIGHT ***\n\n"
        "Note: Project Gutenberg also has an HTML version of this\n file.\n See 1-h.htm\n\n"
    )
    end = (
        f"*** END OF THE PROJECT GUTENBERG EBOOK NIGHT ***\n{LICENCE}"
        "EBooks posted prior to November 2003 are filed by date.\n\n"
        "http://www.gutenberg.net/GUTINDEX.ALL\n\n*** END: FULL LICENSE ***\n\n"
    )
    assert read("a.txt", f"{HEADER}{start}{BOOK}{end}Mine.") == read("b.txt", f"{BOOK}Mine.")


def test_verse_does_not_hide_that_the_prose_is_wrapped():
    prose = "The songs of these hills were sung by people who never saw them in print, and " * 5
    lines = ["The wind came over the hill at night,", "And fell.", "We slept."]
    verse = "\n\n".join(["\n".join(lines)] * 20)
    ((_, found),) = read("a.txt", f"{textwrap.fill(prose + 'so on.')}\n\n{verse}", language="en")
    assert found == [prose + "so on.", *[" ".join(lines)] * 20]


def test_the_summary_counts_what_was_left_out(ingested, caplog):
    wrapping = (
        f"{HEADER}*** START OF THE PROJECT GUTENBERG EBOOK ***\n",
        "End of Project Gutenberg's Night",
    )
    with caplog.at_level(logging.INFO, "parvec"):
        ingested(files={"a.txt": BOOK.join(wrapping)})
    count = len(" ".join(wrapping).split())
    assert f"left out {count} words of Project Gutenberg's header and licence" in caplog.text
