"""The n-gram model of the Wikipedia files: estimating it, and finding fillers with it."""

import hashlib
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.bench import benchmark, medians, run, timed
from parvec.jobs import Jobs
from parvec.models.arrays import mapped
from parvec.models.ngram.estimate import estimate
from parvec.models.ngram.files import write_ngrams
from parvec.models.ngram.vocabulary import BEGIN, END
from parvec.models.protocol import Slot


class Corpus:
    """A store's model, and its text as the model's ids."""

    def __init__(self, db):
        with db._working() as workspace:
            self.model, database = workspace.model, workspace.database
            self.path = database.path(database.files("stream")[0])
            self.index_size = database.files("index")[0].size
        self.ids = mapped(self.path, "<i4")

    def sample(self, count):
        places = np.random.default_rng(0).choice(len(self.ids), 2 * count)
        return places[self.ids[places] > END][:count]

    def windows(self, places):
        return self.model.windows(self.ids, places, places + 1)

    def slot(self, place):
        start = place - int(np.argmax(self.ids[place::-1][:10_000] == BEGIN))
        end = place + int(np.argmax(self.ids[place : place + 10_000] == END))
        words = self.model.vocabulary.gather(self.ids[start + 1 : end]).to_list()
        return Slot("", 0, 0, words[: place - start - 1], words[place - start :])


def _arpa(bench, db):
    if not (path := bench.work / "wikipedia.arpa").exists():
        db.export("lm", path)
    return path


def kernel_rate(corpus, windows, threads=1):
    corpus.model.window_fillers(windows[:1_000], 100)  # loads the kernel
    parts = np.array_split(windows, len(windows) // 5_000)
    search = partial(corpus.model._searcher.top, count=100)
    (seconds,) = medians(lambda: list(Jobs(threads).map(search, parts)), repeats=3)
    return len(windows) / seconds


@benchmark
def estimation(bench):
    """estimating the 5-gram model from tokenised text, against lmplz"""
    lmplz, text = bench.peer("lmplz"), bench.work / "tokens.txt"
    with bench.store() as db:
        corpus, arpa = Corpus(db), _arpa(bench, db)
    spelt = pl.concat([pl.Series(["", "\n", "<rare> "]), corpus.model.vocabulary[3:] + " "])
    with text.open("w", encoding="utf-8") as file:
        for part in np.array_split(corpus.ids, 50):
            file.write(spelt.gather(part).str.join().item())
    (scratch := bench.fresh("estimate")).mkdir()
    options = ("-o", "5", "--prune", "0", "0", "1", "-S", "3500M", "-T", scratch)
    theirs, memory = run(lmplz, *options, "--text", text, "--arpa", scratch / "lmplz.arpa")
    ours, levels = timed(estimate, corpus.path, len(spelt), 5, scratch, Jobs())
    writing, _ = timed(write_ngrams, levels, scratch, Jobs())
    yield f"lmplz {theirs:.1f} s, {memory / 1e9:.1f} GB; {sum(len(x.words) for x in levels):,} n-grams"
    yield f"parvec {ours:.1f} s, {ours / theirs:.2f} times"
    yield f"with its index and files {ours + writing:.1f} s, {(ours + writing) / theirs:.2f} times"
    index, plain = corpus.index_size, arpa.stat().st_size
    yield f"index {index / 1e6:.0f} MB, ARPA {plain / 1e6:.0f} MB, {index / plain:.2f} times"
    bench.fresh("estimate")


def _wait_until_idle(process):
    def ticks():
        return Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]

    before = None
    while before != (before := ticks()):
        time.sleep(3)


@benchmark
def fillers(bench):
    """top-100 fillers a second on one core, against FASTSUBS once it has loaded the model"""
    fastsubs = bench.peer("fastsubs")
    with bench.store() as db:
        corpus, arpa = Corpus(db), _arpa(bench, db)
    places = corpus.sample(50_000)
    slots = [corpus.slot(place) for place in places[:1_000]]
    items = (f"w\t1\t{len(s.before)}\t{' '.join([*s.before, 'the', *s.after])}\n" for s in slots)
    command = ["stdbuf", "-oL", fastsubs, "-n", "102", "-m", "1", "-t", arpa]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with (
        subprocess.Popen(command, encoding="utf-8", **pipes) as process,
        ThreadPoolExecutor() as pool,
    ):
        _wait_until_idle(process)
        pool.submit(lambda: (process.stdin.writelines(items), process.stdin.close()))
        seconds, lines = timed(lambda: [process.stdout.readline() for _ in range(2 * len(slots))])
        process.kill()
    theirs, ours = len(slots) / seconds, kernel_rate(corpus, corpus.windows(places))
    yield f"FASTSUBS {theirs:.1f}, parvec {ours:,.0f}, {ours / theirs:.0f} times"

    same = tied = 0
    for line, ids in zip(lines[1::2], corpus.model.fillers(slots, 100).ids, strict=True):
        scores = {word: float(score) for word, score in map(str.split, line.split("\t"))}
        best = [word for word in scores if word not in ("<s>", "</s>")][:100]
        missed = set(best) - set(corpus.model.vocabulary.gather(ids))
        same += 100 - len(missed)
        tied += sum(scores[word] - scores[best[-1]] < 1e-4 for word in missed)
    yield f"of its {100 * len(slots):,} words, {same:,} are ours; {tied:,} others tie for last place"


@benchmark
def two_cores(bench):
    """the kernel on two threads against one, and the same for a loop of pure computing"""
    with bench.store() as db:
        corpus = Corpus(db)
    windows, blocks = corpus.windows(corpus.sample(200_000)), [bytes(10_000_000)] * 200
    yield f"kernel: {kernel_rate(corpus, windows, 2) / kernel_rate(corpus, windows):.2f} times"
    loops = (lambda n=n: list(Jobs(n).map(hashlib.sha256, blocks)) for n in (1, 2))
    one, two = medians(*loops, repeats=3)
    yield f"SHA-256: {one / two:.2f} times"


@benchmark
def shortlist(bench):
    """how much of a KenLM binary's exact top 100 is found from another corpus's shortlist"""
    from parvec.models.ngram.kenlm_model import KenlmModel

    build_binary, binary = bench.peer("build_binary"), bench.work / "wikipedia.klm"
    with bench.store() as db:
        exact = Corpus(db).model
        if not binary.exists():
            run(build_binary, _arpa(bench, db), binary)
    for name, path in (("sotu", "sotu.jsonl.xz"), ("wikipedia-1", "wikipedia-1.txt.xz")):
        with bench.store(name, [bench.data / "corpora" / path]) as db:
            corpus = Corpus(db)
        slots = [corpus.slot(place) for place in corpus.sample(500)]
        model = KenlmModel(binary, corpus.model)
        seconds, found = timed(model.fillers, slots, 100)
        wanted, shares = exact.fillers(slots, 100), []
        for ids, best, logprobs in zip(found.ids, *wanted, strict=True):
            words = pl.Series(model.vocabulary.gather(ids)).implode()
            hits = exact.vocabulary.gather(best).is_in(words).to_numpy()
            shares.append((hits.mean(), np.exp(logprobs)[hits].sum()))
        words, mass = np.mean(shares, axis=0)
        yield f"{name}: {words:.0%} of the words, {mass:.0%} of the probability; {500 / seconds:.0f} a second"
