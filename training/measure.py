"""python -m training.measure DATA: scores the English adapter on the lemmas that training left out.

An occurrence in SemCor is right if the nearest of its lemma's senses, of its part of speech, is its own.
"""

import sys
from collections import Counter
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np

from parvec.models.encoder.model import load_encoder
from parvec.senses.occurrences import unit
from parvec.store.manifest import Manifest
from parvec.text.slots import Place
from training.sentences import Sentence, definition, examples, is_held_out, semcor
from training.wordnet import Sense, WordNet

_OCCURRENCES, _OF_A_LEMMA = 1_000, 10  # so that the commonest verbs do not fill the sample


def measure(data: Path) -> dict[str, float]:
    wordnet, encoder = WordNet(data / "wordnet.tar.xz"), load_encoder(Manifest(), None)

    def choices(sense: Sense) -> list[Sense]:
        return [other for other in wordnet.senses[sense.lemma] if other.pos == sense.pos]

    def embedded(sentences: list[Sentence]) -> np.ndarray:
        places = [Place(text, words[0].start, words[0].end) for text, words, _ in sentences]
        return unit(encoder.encode(places).embeddings.astype(float))

    held_out = [
        Sentence(sentence.text, [word])
        for sentence in semcor(data / "semcor.tar.xz", wordnet)
        for word in sentence.words
        if word.sense and is_held_out(word.sense.lemma) and len(choices(word.sense)) > 1
    ]
    Random(0).shuffle(held_out)
    seen, chosen = Counter[str](), []
    for sentence in held_out:
        seen[lemma := sentence.words[0].sense.lemma] += 1
        if seen[lemma] <= _OF_A_LEMMA and len(chosen) < _OCCURRENCES:
            chosen.append(sentence)
    gold = [sentence.words[0].sense for sentence in chosen]
    shown = {
        sense: embedded([definition(sense, wordnet), *examples(sense, wordnet)])
        for sense in {other for sense in gold for other in choices(sense)}
    }

    def accuracy(places: dict[Sense, np.ndarray]) -> float:
        nearest = (
            max(choices(sense), key=lambda other: places[other] @ embedding)
            for sense, embedding in zip(gold, occurrences, strict=True)
        )
        return 100 * fmean(one == other for one, other in zip(nearest, gold, strict=True))

    occurrences = embedded(chosen)
    return {
        "chance": 100 * fmean(1 / len(choices(sense)) for sense in gold),
        "nearest definition": accuracy({sense: rows[0] for sense, rows in shown.items()}),
        "with its examples": accuracy({s: unit(rows.sum(axis=0)) for s, rows in shown.items()}),
    }


if __name__ == "__main__":
    for name, value in measure(Path(sys.argv[1])).items():
        print(f"{name}: {value:.1f}")
