"""The encoder: its parts of speech, its stored size, and a word's first senses."""

import json
import re
from statistics import fmean

import numpy as np
from sklearn.cluster import AgglomerativeClustering

import parvec
from benchmarks.bench import ROBERTA, benchmark, cpu_timed, one_core
from benchmarks.masked_speed import transformers_model
from parvec.models.encoder.model import load_encoder
from parvec.store.manifest import Manifest, Text, read_manifest
from parvec.text.slots import Place

_OPEN_CLASSES = ("NOUN", "VERB", "ADJ", "ADV")


def _treebank(path):
    for sentence in path.read_text(encoding="utf-8").split("\n\n"):
        text, end = "".join(re.findall(r"(?m)^# text = (.*)", sentence)), 0
        for form, tag in re.findall(r"(?m)^\d+\t([^\t]+)\t[^\t]+\t(\w+)", sentence):
            if (start := text.find(form, end)) >= 0:
                end = start + len(form)
                yield Place(text, start, end), tag


def _pairs(path):
    for pair in json.loads(path.read_bytes()):
        for n in "12":
            place = Place(pair[f"sentence{n}"], int(pair[f"start{n}"]), int(pair[f"end{n}"]))
            yield place, pair["pos"]


@benchmark
def parts_of_speech(bench):
    """how often the encoder's tag is people's, for their nouns, verbs, adjectives and adverbs"""
    sets = [("en", _treebank(next(bench.data.glob("formats/**/en_ewt-ud-dev.conllu"))))]
    sets += bench.size([("fr", _pairs(bench.data / "benchmarks/mcl-wic/dev.fr-fr.data"))], [])
    for language, tagged in sets:
        words = [word for word in tagged if word[1] in _OPEN_CLASSES][: bench.size(None, 20)]
        places, gold = zip(*words, strict=True)
        found = load_encoder(Manifest(text=Text(language)), None).encode(places).tags
        right = fmean(one == other for one, other in zip(found, gold, strict=True))
        yield f"{language}: {100 * right:.1f}% of {len(gold):,}"


def _plain_senses(torch, tokenizer, model, lines):
    """Batches of like length, the mean state of the word's tokens, and Ward's method."""
    states, lines = [], sorted(lines, key=lambda line: len("".join(line)))
    for first in range(0, len(lines), 16):
        some = lines[first : first + 16]
        batch = tokenizer(["".join(line) for line in some], padding=True, truncation=True)
        hidden = model.roberta(**{name: torch.tensor(rows) for name, rows in batch.items()})[0]
        for row, (before, target, _) in enumerate(some):
            ends = len(before), len(before + target) - 1
            start, end = (batch.char_to_token(row, place) or 0 for place in ends)
            states.append(hidden[row, start : max(start, end) + 1].mean(dim=0).numpy())
    return AgglomerativeClustering(min(4, len(states))).fit_predict(np.array(states))


@benchmark
def first_senses(bench):
    """a word's first SENSES, against transformers and scikit-learn on its 200 lines, both models loaded"""
    with bench.store("sotu-roberta", [bench.data / "corpora/sotu.jsonl.xz"], lm=ROBERTA) as kept:
        folder = bench.copy(kept, "first")
    ours = theirs = 0
    with one_core(), parvec.connect(folder) as db:
        peer = transformers_model()
        db.query(bench.size("SENSES turkey", "SENSES citizens"))
        for word in bench.size(["power", "interest"], ["present"]):
            ours += cpu_timed(db.query, "SENSES LEMMA ?", [word])[0]
            lines = db.query(
                """SELECT left(text, char_start), text[char_start + 1 : char_end], text[char_end + 1 :]
                FROM senses JOIN contexts USING (context_id) JOIN sentences USING (sentence_id)
                WHERE headword = ?""",
                [word],
            )
            theirs += cpu_timed(_plain_senses, *peer, lines.rows())[0]
    yield f"parvec {ours:.1f} s, the script {theirs:.1f} s: {theirs / ours:.1f} times as fast"
    files = read_manifest(folder).of("encodings")
    yield f"{sum(f.size for f in files) / sum(f.rows for f in files):.0f} bytes an embedding"
    bench.fresh("first")
