"""Senses from definitions, and senses for a whole vocabulary."""

import csv
import json
import tarfile
from pathlib import Path

from xopen import xopen

import parvec
from benchmarks.bench import PARVEC, ROBERTA, benchmark, cpu_timed, one_core, run

_SENSES = Path(__file__).with_name("coarse_senses.tsv")
_BATCH = 32  # sentences
_PEERS_STEP = 10  # it reads every tenth sentence, by length, and its time is scaled up


def coarse_dictionary(data, path):
    """A sense has its WordNet 3.0 synset's definition or, if none fits, one that a model wrote."""
    with tarfile.open(data / "training/wordnet.tar.xz") as archive:
        member = next(member for member in archive if member.name.endswith("data.noun"))
        synsets = {line[:8].decode(): line.decode() for line in archive.extractfile(member)}
    with _SENSES.open() as senses, path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["headword", "name", "gloss"])
        for word, name, synset, gloss in list(csv.reader(senses, delimiter="\t"))[1:]:
            gloss = gloss or synsets[synset].partition(" | ")[2].partition('; "')[0].strip()
            table.writerow([word, name, gloss])
    return path


def _addresses(bench, name, characters):
    """A store of the start of the latest addresses."""
    with xopen(bench.data / "corpora/sotu.jsonl.xz") as lines:
        text = "\n".join(json.loads(line)["text"] for line in reversed(list(lines)))
    (path := bench.work / f"{name}.txt").write_text(text[:characters], encoding="utf-8")
    with parvec.connect(bench.fresh(name), create=True) as db:
        db.ingest(path, lm="ngram", lazy=True)
    return bench.work / name


@benchmark
def definitions(bench):
    """CoarseWSD-20's first 200 uses of each word, given senses by a dictionary"""
    dictionary = coarse_dictionary(bench.data, bench.work / "coarse.csv")
    if bench.toy:
        dictionary.write_text("".join(dictionary.read_text().splitlines(keepends=True)[:3]))
    with parvec.connect(_addresses(bench, "definitions", 2_000)) as db:
        uses, lines = bench.data / "benchmarks/coarsewsd20", bench.size(200, 10)
        for measure, value in db.evaluate(
            "dictionary", uses, dictionary=dictionary, contexts=lines
        ).rows():
            yield f"{measure}: {value:.1f}"


def plain_pass(sentences):
    """CPU seconds, with sentences of like length batched together, and without loading the model."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(ROBERTA)
    model = AutoModel.from_pretrained(ROBERTA, add_pooling_layer=False)
    sentences = sorted(sentences, key=len)

    def read():
        for start in range(0, len(sentences), _BATCH):
            some = sentences[start : start + _BATCH]
            model(**tokenizer(some, padding=True, truncation=True, return_tensors="pt"))

    torch.set_num_threads(1)
    with torch.inference_mode():
        return cpu_timed(read)[0]


@benchmark
def vocabulary(bench):
    """`parvec senses --top`, against one pass of transformers, and its memory at ten times the corpus"""
    top, characters = bench.size((1_000, 300_000), (2, 300))
    memory = []
    with one_core():
        for size in (characters, 10 * characters):
            store = _addresses(bench, "vocabulary", size)
            command = *PARVEC, "senses", "--top", str(top), "--store", store
            ours, (_, most) = cpu_timed(run, *command)
            memory.append(most)
        with parvec.connect(store) as db:
            sentences = db.query(
                """SELECT text FROM sentences
                WHERE sentence_id IN (SELECT sentence_id FROM contexts JOIN senses USING (context_id))
                ORDER BY length(text), sentence_id"""
            )["text"]
        theirs = _PEERS_STEP * plain_pass(sentences.gather_every(_PEERS_STEP))
    yield f"{len(sentences):,} sentences: {ours:.0f} s against {theirs:.0f} s, {ours / theirs:.2f} times"
    small, large = memory
    yield f"{small / 1e9:.2f} GB and {large / 1e9:.2f} GB, {large / small:.2f} times"
