"""How ingest grows with its corpus."""

import csv
import json
from itertools import islice

import numpy as np
from xopen import xopen

from benchmarks.bench import PARVEC, benchmark, cpu_timed, run
from benchmarks.stages import measure


def _tenth(bench):
    """The first tenth of each Wikipedia file, compressed as they are."""
    paths = [bench.work / f"tenth-{path.name}" for path in bench.wikipedia]
    for whole, part in zip(bench.wikipedia, paths, strict=True):
        if not part.exists():
            with xopen(whole, "rb") as source, xopen(part, "wb", compresslevel=1) as file:
                lines = source.readlines()
                file.writelines(lines[: len(lines) // 10])
    return paths


@benchmark
def stages(bench):
    """each stage of ingest at 6.4M and 64M words, with 10 contexts a word"""
    small, large = (
        measure("ingest", *paths, "--store", bench.fresh("staged"), "--lm=ngram", "--contexts", 10)
        for paths in (_tenth(bench), bench.wikipedia)
    )
    bench.fresh("staged")
    for name, stage in large.items():
        if not (before := small.get(name)):  # such as joining words, where none is broken
            yield f"{name}: {stage['seconds']:.1f} s and {stage['memory'] / 1e9:.2f} GB, in the larger only"
            continue
        yield (
            f"{name}: {before['seconds']:.1f} s and {stage['seconds']:.1f} s, "
            f"{stage['seconds'] / before['seconds']:.1f} times; {before['memory'] / 1e9:.2f} GB and "
            f"{stage['memory'] / 1e9:.2f} GB; {stage['cpu'] / stage['seconds']:.1f} cores busy"
        )


@benchmark
def small_memory(bench):
    """the larger of those ingests with --memory 1GB"""
    options = ("--store", bench.fresh("staged"), "--lm=ngram", "--contexts", 10, "--memory", "1GB")
    for name, stage in measure("ingest", *bench.wikipedia, *options).items():
        yield f"{name}: {stage['seconds']:.1f} s, {stage['memory'] / 1e9:.2f} GB"
    bench.fresh("staged")


def _write_records(path, sentences, numbers):
    """A sentence each, with four fields."""
    with path.open("w", encoding="utf-8") as file:
        for number in numbers:
            fields = {"id": f"r{number}", "year": 1800 + number % 200, "author": f"a{number % 999}"}
            fields["seen"] = f"2020-01-{1 + number % 28:02}T10:00:00"
            file.write(json.dumps(fields | {"text": sentences[number % len(sentences)]}) + "\n")
    return path


def _short_sentences(bench, count):
    with xopen(bench.wikipedia[0], encoding="utf-8") as file:
        pieces = (piece for line in file for piece in line.strip().split(". "))
        return list(islice((piece for piece in pieces if 20 < len(piece) < 150), count))


def _ingest(path, store):
    """CPU seconds, seconds and memory."""
    options = ("--store", store, "--lazy", "--lm=ngram", "--memory", "500MB")
    cpu, (seconds, held) = cpu_timed(run, *PARVEC, "ingest", path, *options)
    return cpu, seconds, held


@benchmark
def one_record(bench):
    """the command that adds one record to a lazy store of 50,000 documents, and of 500,000"""
    sizes = bench.size((50_000, 500_000), (20, 200))
    sentences = _short_sentences(bench, sizes[1])
    record = _write_records(bench.work / "one.jsonl", ["The coach left for Zzyzx."], [sizes[1]])
    paths = (_write_records(bench.work / f"records-{n}.jsonl", sentences, range(n)) for n in sizes)
    stores = [bench.store(path.stem, [path]) for path in paths]
    turns = range(bench.size(5, 1))
    rounds = [[_ingest(record, bench.copy(db, "added")) for db in stores] for _ in turns]
    small, large = np.median(rounds, axis=0)
    yield (
        f"{small[0]:.2f} and {large[0]:.2f} CPU seconds, {large[0] / small[0]:.2f} times; "
        f"{large[1] / small[1]:.2f} times by the clock; {large[2] / 1e6:.0f} MB"
    )


@benchmark
def replacement(bench):
    """the command that replaces one file of 5,000 words, in a store of 200 such and of 2,000"""
    sizes, words = bench.size(((200, 2_000), 5_000), ((2, 4), 100))
    folder = bench.work / "replaced-texts"
    folder.mkdir(exist_ok=True)
    tokens = []
    for path in bench.wikipedia[:2]:
        with xopen(path, encoding="utf-8") as file:
            tokens += file.read().split()
    texts = [" ".join(tokens[n * words : (n + 1) * words]) for n in range(sizes[1])]
    paths = [folder / f"{number}.txt" for number, text in enumerate(texts) if text]
    for path, text in zip(paths, texts, strict=False):
        path.write_text(text, encoding="utf-8")
    stores = [bench.store(f"replaced-{size}", paths[:size], order=2) for size in sizes]
    paths[1].write_text(texts[1].replace(" the ", " a ", 1) + " The end.", encoding="utf-8")

    def replace_in(db):
        options = ("--replace", "--lazy", "--store", bench.copy(db, "replaced"))
        return cpu_timed(run, *PARVEC, "ingest", paths[1], *options)[0]

    rounds = [[replace_in(db) for db in stores] for _ in range(bench.size(3, 1))]
    small, large = np.median(rounds, axis=0)
    tokens = (int(dict(db.info().rows())["tokens"]) for db in stores)
    yield (
        "{:,} and {:,} tokens: ".format(*tokens)
        + f"{small:.2f} and {large:.2f} CPU seconds, {large / small:.2f} times"
    )


@benchmark
def wide_table(bench):
    """a CSV file of 2,500 rows with 1,000 fields, numbers and words, under --memory 500MB"""
    rows, fields = bench.size((2_500, 1_000), (20, 10))
    with (path := bench.work / "wide.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["text", *(f"field_{field}" for field in range(fields))])
        for row, text in enumerate(_short_sentences(bench, rows)):
            table.writerow([text, *(f"{'w' * (f % 2)}{row * f}" for f in range(fields))])
    cpu, _, memory = _ingest(path, bench.fresh("wide"))
    yield f"{cpu:.1f} CPU seconds, {memory / 1e6:.0f} MB"
