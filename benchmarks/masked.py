"""roberta-base, against the fill-mask pipeline of transformers."""

import json
import math
from collections import Counter

import polars as pl
from xopen import xopen

import parvec
from benchmarks.bench import ROBERTA, benchmark, timed
from benchmarks.stages import measure
from parvec.evaluate import lexsub
from parvec.text.files import Source
from parvec.text.lemmas import lemma_as


def _fill_mask():
    import transformers

    pipeline = transformers.pipeline("fill-mask", ROBERTA)
    return lambda text, start, end, top: pipeline(f"{text[:start]}<mask>{text[end:]}", top_k=top)


def dev_sets(bench):
    """Every 18th item of CoInCo dev, and every third target of SWORDS dev."""
    whole = bench.data / "benchmarks/coinco/coinco_dev.no_problematic.preprocessed"
    sample = bench.work / "coinco_sample.preprocessed"
    sample.write_bytes(b"".join(whole.read_bytes().splitlines(True)[17::18]))
    sample.with_suffix(".gold").write_bytes(whole.with_suffix(".gold").read_bytes())
    pool = whole.with_name("coinco.no_problematic.candidates")
    sample.with_suffix(".candidates").write_bytes(pool.read_bytes())
    with xopen(bench.data / "benchmarks/swords/swords-v1.1_dev.json.gz") as file:
        swords = json.load(file)
    swords["targets"] = dict(list(swords["targets"].items())[::3])
    (part := bench.work / "swords_sample.json").write_text(json.dumps(swords))
    return {"CoInCo": sample, "SWORDS": part}


def _figures(measures):
    return ", ".join(f"{k} {v:.1f}" for k, v in measures.items() if not k.startswith("s"))


@benchmark
def masked_rate(bench):
    """vectors a second in an eager ingest, against the pipeline at top 100"""
    with bench.masked_store() as db:
        sentences = db.query("SELECT text FROM sentences WHERE sentence_id < 1000")["text"]
    (path := bench.work / "sentences.txt").write_text("\n".join(sentences), encoding="utf-8")
    folder = bench.fresh("eager")
    options = ("--lm", ROBERTA, "--eager", "--store", folder)
    seconds = measure("ingest", path, *options)["Computing vectors"]["seconds"]
    with parvec.connect(folder) as db:
        places = db.query(
            """SELECT text, char_start, char_end FROM contexts JOIN sentences USING (sentence_id)
            WHERE has_vector ORDER BY hash(context_id)"""
        )
    fill = _fill_mask()
    theirs = 100 / timed(lambda: [fill(*place, 100) for place in places[:100].rows()])[0]
    ours = len(places) / seconds
    yield f"the pipeline {theirs:.1f}, parvec {ours:.0f}, {ours / theirs:.0f} times"


@benchmark
def fill_mask(bench):
    """the pipeline's top 1,000 as substitutes, as lemmas without the target's"""
    fill = _fill_mask()
    for name, path in dev_sets(bench).items():
        cases, answers = lexsub.read_cases(Source.of(path))[0], []
        for case in cases:
            item, scores = case.item, {}
            for found in fill(*item.place, 1_000):
                lemma = lemma_as(found["token_str"].strip().lower(), item.pos, "en")
                if lemma.isalpha() and lemma not in (item.lemma, item.word.lower()):
                    scores.setdefault(lemma, math.log(found["score"] + 1e-300))
            answers.append(lexsub.Answer(list(scores)[: lexsub.GUESSES], scores))
        yield f"{name}: {_figures(lexsub.summarise(cases, answers, Counter()))}"


@benchmark
def masked_quality(bench):
    """parvec's default ranking on the same items"""
    with bench.masked_store() as db:
        for name, path in dev_sets(bench).items():
            yield f"{name}: {_figures(dict(db.evaluate('lexsub', path).rows()))}"


def _antonyms(folder):
    """The pairs of words whose synsets WordNet's data files mark as opposites."""
    synsets, links = {}, []
    for name, tag in {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}.items():
        for line in (folder / f"data.{name}").read_text().splitlines():
            cells = line.partition(" | ")[0].split()
            if line[0].isdigit():
                words = cells[4 : 4 + 2 * int(cells[3], 16) : 2]
                synsets[cells[0], tag] = [word.partition("(")[0].lower() for word in words]
                opposites = (cells[i + 1 : i + 3] for i, cell in enumerate(cells) if cell == "!")
                links += [((cells[0], tag), tuple(other)) for other in opposites]
    return {(a, b) for one, other in links for a in synsets[one] for b in synsets[other]}


@benchmark
def antonyms(bench):
    """how often the first guess on SemEval-2007 test is a WordNet antonym"""
    pairs, answers = _antonyms(bench.peer("wordnet")), bench.work / "answers.csv"
    items = bench.data / "benchmarks/ls07/lst_test.preprocessed"
    for name, store in (("n-gram", bench.store), ("roberta-base", bench.masked_store)):
        with store() as db:
            db.evaluate("lexsub", items, answers=answers)
        yield f"{name}: {_opposites(answers, pairs)}"


def _opposites(answers, pairs):
    rows = pl.read_csv(answers).select("word", "guesses").fill_null("").rows()
    firsts = [(word.split(".")[0], guesses.split(";")[0]) for word, guesses in rows]
    hits = [first for first in firsts if first in pairs]
    return f"{len(hits)} of {len(rows):,}, such as {Counter(hits).most_common(3)}"
