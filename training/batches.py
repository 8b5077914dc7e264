"""Chooses the sentences that teach, and cuts them into batches of subword tokens."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from parvec.models.encoder.spelling import as_sentence, neutral_spelling
from parvec.models.masked.pieces import Pieces
from training.sentences import Sentence, Word, definition, examples, is_held_out
from training.wordnet import Sense, WordNet

_LONGEST_SENTENCE, _LONGEST_DEFINITION = 80, 26  # subword tokens
_BATCH_TOKENS = 350
_ENOUGH_OCCURRENCES = 4  # of a sense, after which a sentence with few senses adds nothing
_FEW_SENSES = 5
_MOST_SENSES, _MOST_EXAMPLES = 8, 2  # of a lemma in WordNet, and of one of its senses
_UNTAGGED_SHARE = 0.15  # of the words without a sense, whose part of speech is learnt
_MISSPELT_SHARE = 0.04
_OLD_SPELLINGS = (
    *(("i", "y"), ("t", "th"), ("ct", "x"), ("c", "ck"), ("or", "our"), ("v", "u"), ("s", "z")),
    *(("$", "e"), ("l", "ll"), ("n", "nn"), ("ed$", "'d"), ("ea", "ee"), ("y$", "ie")),
)


class Example(NamedTuple):
    """A sentence as the model reads it. Its words' starts and ends count subword tokens."""

    tokens: tuple[int, ...]
    words: list[Word]
    is_definition: bool


Batch = list[Example]


def semcor_batches(sentences: list[Sentence], pieces: Pieces, random: Random) -> list[Batch]:
    """Half of SemCor has senses for its verbs alone, and there most are of senses seen often."""
    seen, chosen = Counter[Sense](), []
    for sentence in sentences:
        senses = [w.sense for w in sentence.words if w.sense and not is_held_out(w.sense.lemma)]
        if len(senses) >= _FEW_SENSES or any(0 < seen[s] < _ENOUGH_OCCURRENCES for s in senses):
            chosen.append(_example(sentence, pieces, random))
        seen.update(senses)
    random.shuffle(chosen)
    return _batched(([example] for example in chosen), random)


def wordnet_batches(
    wordnet: WordNet, attested: set[Sense], pieces: Pieces, random: Random
) -> list[Batch]:
    """A lemma's definitions and examples share a batch, where they are told apart."""
    lemmas = [
        lemma
        for lemma, senses in wordnet.senses.items()
        if len(senses) > 1 and lemma.isalpha() and not is_held_out(lemma)
    ]
    random.shuffle(lemmas)
    entries = (_entry(wordnet.senses[lemma], wordnet, attested, random) for lemma in lemmas)
    return _batched(([_example(s, pieces, random) for s in entry] for entry in entries), random)


def _entry(
    senses: list[Sense], wordnet: WordNet, attested: set[Sense], random: Random
) -> Iterator[Sentence]:
    """A definition teaches only beside an occurrence of its sense, and one of another sense."""
    shown = {sense: list(examples(sense, wordnet))[:_MOST_EXAMPLES] for sense in senses}
    usable = [sense for sense in senses if shown[sense] or sense in attested]
    if len(usable) > 1:
        for sense in random.sample(usable, min(len(usable), _MOST_SENSES)):
            yield definition(sense, wordnet)
            yield from shown[sense]


def _batched(groups: Iterable[Batch], random: Random) -> list[Batch]:
    batches: list[Batch] = [[]]
    for group in groups:
        if sum(len(example.tokens) for example in batches[-1]) >= _BATCH_TOKENS:
            batches.append([])
        batches[-1] += [example for example in group if example.words]
    random.shuffle(batches)
    return [batch for batch in batches if batch]


def _example(sentence: Sentence, pieces: Pieces, random: Random) -> Example:
    text, words = _respelt(sentence, pieces, random)
    tokens, spans = pieces.cut(as_sentence(text))
    tokens = tokens[: _LONGEST_DEFINITION if sentence.is_definition else _LONGEST_SENTENCE]
    placed = []
    for word in words:
        first = sum(end <= word.start for _, end in spans)
        last = sum(start < word.end for start, _ in spans)
        if first < last <= len(tokens):
            opening = len(pieces.opening)
            placed.append(word._replace(start=opening + first, end=opening + last))
    return Example(pieces.opening + tokens + pieces.closing, placed, sentence.is_definition)


def _respelt(sentence: Sentence, pieces: Pieces, random: Random) -> tuple[str, list[Word]]:
    """The words that teach, spelt as the encoder will be shown them, or at times in an older way."""
    text, words, read = "", [], 0
    for word in sentence.words:
        if is_held_out(word.sense.lemma) if word.sense else random.random() > _UNTAGGED_SHARE:
            continue
        spelling = sentence.text[word.start : word.end]
        if random.random() < _MISSPELT_SHARE and len(spelling) > 3:
            changed = {re.sub(old, new, spelling, count=1) for old, new in _OLD_SPELLINGS}
            spelling = random.choice(sorted(changed - {spelling}))
        text += sentence.text[read : word.start]
        start, read = len(text), word.end
        text += neutral_spelling(spelling, pieces)
        words.append(word._replace(start=start, end=len(text)))
    return text + sentence.text[read:], words
