"""Sentences whose words have senses: SemCor's, and WordNet's definitions and examples."""

import html
import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from parvec.models.encoder.spelling import definition_text
from parvec.text.lemmas import inflections
from training.wordnet import Sense, WordNet

_TOKEN = re.compile(r"<(?:wf|punc)([^>]*)>([^<]*)")
_CLOSES = re.compile(r"[,.;:?!)\]%]|''?$|'[a-z]{1,2}$|n't$")
_OPENS = ("``", "`", "(", "[", "$")
_QUOTES = {"``": '"', "''": '"', "`": "'"}
# By the first two letters of a Penn Treebank tag.
_TAGS = {
    "NN": "NOUN",
    "VB": "VERB",
    "JJ": "ADJ",
    "RB": "ADV",
    "WR": "ADV",
    "IN": "ADP",
    "TO": "ADP",
    "DT": "DET",
    "PD": "DET",
    "PR": "PRON",
    "WP": "PRON",
    "WD": "PRON",
    "EX": "PRON",
    "CC": "CCONJ",
    "CD": "NUM",
    "MD": "AUX",
    "UH": "INTJ",
}
_TAG_OF_SENSE = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}


class Word(NamedTuple):
    start: int
    end: int
    tag: str | None
    sense: Sense | None


class Sentence(NamedTuple):
    text: str
    words: list[Word]
    is_definition: bool = False


def is_held_out(lemma: str) -> bool:
    """One lemma in sixteen is never trained on."""
    return zlib.crc32(lemma.encode()) % 16 == 0


def semcor(archive: Path, wordnet: WordNet) -> Iterator[Sentence]:
    with tarfile.open(archive) as files:
        texts = {
            member.name: files.extractfile(member).read().decode()
            for member in files
            if member.name.endswith(".xml")
        }
    for name in sorted(texts):
        for sentence in texts[name].split("<s snum")[1:]:
            yield _sentence(sentence, wordnet)


def _sentence(markup: str, wordnet: WordNet) -> Sentence:
    text, words, last = "", [], _OPENS[0]
    for attributes, token in _TOKEN.findall(markup):
        if not (last in _OPENS or _CLOSES.match(token)):
            text += " "
        start, last = len(text), token
        text += html.unescape(_QUOTES.get(token, token)).replace("_", " ")
        given = dict(re.findall(r'(\w+)="([^"]*)"', attributes))
        sense = wordnet.by_key.get(f"{given.get('lemma')}%{given.get('lexsn')}")
        if "rdf" in given:  # a name that stands for "person" or "group", or half of an idiom
            continue
        if tag := _TAG_OF_SENSE[sense.pos] if sense else _TAGS.get(given.get("pos", "")[:2]):
            words.append(Word(start, len(text), tag, sense))
    return Sentence(text, words)


def definition(sense: Sense, wordnet: WordNet) -> Sentence:
    word = sense.lemma.replace("_", " ")
    text = definition_text(word, wordnet.synsets[sense.synset].definition)
    return Sentence(text, [Word(0, len(word), None, sense)], is_definition=True)


def examples(sense: Sense, wordnet: WordNet) -> Iterator[Sentence]:
    """Those of its synset's examples that have a form of its lemma."""
    texts = wordnet.synsets[sense.synset].examples
    forms = {sense.lemma, *inflections(sense.lemma, None, "en")} if texts else ()
    for text in texts:
        for word in re.finditer(r"[\w-]+", text):
            if word[0].lower() in forms:
                yield Sentence(text, [Word(*word.span(), _TAG_OF_SENSE[sense.pos], sense)])
                break
