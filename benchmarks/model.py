"""The n-gram model of the Wikipedia files: estimating it, and finding fillers with it."""

import hashlib
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import takewhile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.bench import benchmark, cpu_timed, medians, one_core, run, timed
from benchmarks.stages import measure
from parvec.ingest.sampling import missing_contexts
from parvec.jobs import Jobs
from parvec.models.arrays import mapped
from parvec.models.ngram.search import Searcher
from parvec.models.ngram.vocabulary import BEGIN, END
from parvec.models.protocol import Slot
from parvec.models.registry import load_model
from parvec.store.database import Database
from parvec.store.manifest import read_manifest

TOP = 100


class Corpus:
    """A store's model, and its text as the model's ids."""

    def __init__(self, db):
        with closing(Database(db._folder)) as database:
            self.model = load_model(database.folder, database.manifest)
            self.ids = mapped(database.path(database.files("stream")[0]), "<i4")
            self.index_size = database.files("index")[0].size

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


def _loaded_kernel(corpus, windows):
    search = partial(Searcher.of(corpus.model.index).top, count=TOP)
    search(windows[:100])
    return search


def kernel_rate(corpus, windows, threads=1):
    parts = np.array_split(windows, max(len(windows) // 5_000, threads))
    search = _loaded_kernel(corpus, windows)
    (seconds,) = medians(lambda: list(Jobs(threads).map(search, parts)), repeats=3)
    return len(windows) / seconds


def _write_tokens(corpus, share, path):
    """The start of the corpus, a sentence a line. Classes are spelt as words, as lmplz needs."""
    ids = corpus.ids[: int(share * len(corpus.ids))]
    ids = ids[: np.flatnonzero(ids == END)[-1] + 1]
    words = corpus.model.vocabulary[END + 1 :].str.replace(r"^<(\w+)>$", "class_$1")
    spelt = pl.concat([pl.Series(["", "\n"]), words + " "])
    with path.open("w", encoding="utf-8") as file:
        for part in np.array_split(ids, 50):
            file.write(spelt.gather(part).str.join().item())
    return np.count_nonzero(ids > END)


def _ngrams_in(arpa):
    with arpa.open(encoding="utf-8") as lines:
        header = takewhile(lambda line: "-grams:" not in line, lines)
        return sum(int(line.partition("=")[2]) for line in header if line.startswith("ngram "))


@benchmark
def estimation(bench):
    """CPU seconds on one core from tokenised text to a 5-gram model, against lmplz"""
    (scratch := bench.fresh("estimate")).mkdir()
    text, store, arpa = scratch / "tokens.txt", scratch / "store", scratch / "lmplz.arpa"
    with bench.store() as db:
        tokens = _write_tokens(Corpus(db), 1 / 4, text)
    options = ("--tokenized", "--min-count", 1, "--lazy", "--store", store)
    with one_core():
        ours, stages = cpu_timed(measure, "ingest", text, *options)
    yield f"parvec {ours:.1f} s for {tokens:,} tokens, {read_manifest(store).rows('ngrams'):,} n-grams"
    yield ", ".join(f"{name} {stage['cpu']:.1f} s" for name, stage in stages.items())

    options = ("-o", "5", "--prune", "0", "0", "1", "-S", "1G", "-T", scratch)
    with one_core():
        theirs, _ = cpu_timed(run, bench.peer("lmplz"), *options, "--text", text, "--arpa", arpa)
    yield f"lmplz {theirs:.1f} s, {_ngrams_in(arpa):,} n-grams; parvec takes {ours / theirs:.2f} times"
    bench.fresh("estimate")


@benchmark
def index_size(bench):
    """the model's index on disk, against its ARPA text"""
    with bench.store() as db:
        index, plain = Corpus(db).index_size, _arpa(bench, db).stat().st_size
    yield f"index {index / 1e6:.0f} MB, ARPA {plain / 1e6:.0f} MB, {index / plain:.2f} times"


def _cpu_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _wait_until_idle(process):
    before = None
    while before != (before := _cpu_seconds(process)):
        time.sleep(3)


def _fastsubs(program, arpa, slots):
    """Its CPU seconds once it has loaded the model, and the scores of each slot's best words."""
    items = (f"w\t1\t{len(s.before)}\t{' '.join([*s.before, 'the', *s.after])}\n" for s in slots)
    # It counts the two sentence boundaries among its best words.
    command = ["stdbuf", "-oL", program, "-n", str(TOP + 2), "-m", "1", "-t", arpa]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with (
        subprocess.Popen(command, encoding="utf-8", **pipes) as process,
        ThreadPoolExecutor() as pool,
    ):
        _wait_until_idle(process)
        loading = _cpu_seconds(process)
        if process.poll() is not None:
            raise RuntimeError(f"{program} failed; it must be fastsubs-omp of orenmel/fastsubs")
        pool.submit(lambda: (process.stdin.writelines(items), process.stdin.close()))
        lines = [process.stdout.readline() for _ in range(2 * len(slots))]
        seconds = _cpu_seconds(process) - loading
        process.kill()
    entries = (map(str.split, line.split("\t")) for line in lines[1::2])
    return seconds, [{word: float(score) for word, score in entry} for entry in entries]


def _agreement(model, slots, their_scores):
    same = tied = 0
    for scores, ids in zip(their_scores, model.fillers(slots, TOP).ids, strict=True):
        best = [word for word in scores if word not in ("<s>", "</s>")][:TOP]
        missed = set(best) - set(model.vocabulary.gather(ids))
        same += TOP - len(missed)
        tied += sum(scores[word] - scores[best[-1]] < 1e-4 for word in missed)
    return (
        f"of its {TOP * len(slots):,} words, {same:,} are ours; {tied:,} others tie for last place"
    )


def _some_words(folder, contexts):
    """Random words with about so many contexts due in all, and those contexts' places in the text."""
    with closing(Database(folder)) as database:
        words = database.frame(
            """SELECT _word FROM _words WHERE _count > 0 AND regexp_full_match(_word, '[a-z]+')
            QUALIFY sum(_quota) OVER (ORDER BY hash(_word)) <= ?""",
            [contexts],
        )["_word"].to_list()
        due = missing_contexts(database, words)
    return words, (due["context_id"] + 2 * due["sentence_id"] + 1).to_numpy()


@benchmark
def fillers(bench):
    """contexts a CPU second on one core, at top 100, against FASTSUBS once it has its model"""
    with bench.store() as db:
        corpus, folder = Corpus(db), bench.copy(db, "vectorised")
    words, places = _some_words(folder, bench.size(400_000, 2_000))
    (listing := bench.work / "words.txt").write_text("\n".join(words))
    before = read_manifest(folder).rows("vectors")
    sample = np.random.default_rng(0).permutation(places)[:50_000]
    windows = corpus.windows(sample)
    search = _loaded_kernel(corpus, windows)
    with one_core():
        stages = measure("ingest", "--words", listing, "--store", folder)
        bare = len(windows) / cpu_timed(search, windows)[0]
    assert read_manifest(folder).rows("vectors") - before == len(places)
    whole = len(places) / stages["Computing vectors"]["cpu"]
    bench.fresh("vectorised")
    yield f"the vectorising stage {whole:,.0f} over {len(places):,} contexts, the bare kernel {bare:,.0f}"

    program = bench.peer("fastsubs")
    slots = [corpus.slot(place) for place in sample[:1_000]]
    with bench.store() as db:
        seconds, scores = _fastsubs(program, _arpa(bench, db), slots)
    theirs = len(slots) / seconds
    yield f"FASTSUBS {theirs:.1f}: the stage is {whole / theirs:.0f} times, the kernel {bare / theirs:.0f}"
    yield _agreement(corpus.model, slots, scores)


@benchmark
def two_cores(bench):
    """the kernel on two threads against one, and the same for a loop of pure computing"""
    with bench.store() as db:
        corpus = Corpus(db)
    windows = corpus.windows(corpus.sample(bench.size(200_000, 500)))
    blocks = [bytes(10_000_000)] * bench.size(200, 2)
    yield f"kernel: {kernel_rate(corpus, windows, 2) / kernel_rate(corpus, windows):.2f} times"
    loops = (lambda n=n: list(Jobs(n).map(hashlib.sha256, blocks)) for n in (1, 2))
    one, two = medians(*loops, repeats=3)
    yield f"SHA-256: {one / two:.2f} times"


@benchmark
def shortlist(bench):
    """how much of a KenLM model's exact top 100 is found from another corpus's shortlist"""
    from parvec.models.ngram.kenlm_model import KenlmModel

    with bench.store() as db:  # KenLM makes of an ARPA file what it would map from a binary
        exact, arpa = Corpus(db).model, _arpa(bench, db)
    for name, path in (("sotu", "sotu.jsonl.xz"), ("wikipedia-1", "wikipedia-1.txt.xz")):
        with bench.store(name, [bench.data / "corpora" / path]) as db:
            corpus = Corpus(db)
        slots = [corpus.slot(place) for place in corpus.sample(bench.size(500, 10))]
        model = KenlmModel(arpa, corpus.model)
        seconds, found = timed(model.fillers, slots, 100)
        wanted, shares = exact.fillers(slots, 100), []
        for ids, best, logprobs in zip(found.ids, *wanted, strict=True):
            words = pl.Series(model.vocabulary.gather(ids)).implode()
            hits = exact.vocabulary.gather(best).is_in(words).to_numpy()
            shares.append((hits.mean(), np.exp(logprobs)[hits].sum()))
        words, mass = np.mean(shares, axis=0)
        yield f"{name}: {words:.0%} of the words, {mass:.0%} of the probability; {len(slots) / seconds:.0f} a second"
