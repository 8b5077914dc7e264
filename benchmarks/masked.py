"""roberta-base, against the fill-mask pipeline of transformers."""

import json
import math
import random
from collections import Counter, defaultdict

import polars as pl
from xopen import xopen

from benchmarks.bench import ROBERTA, benchmark, cpu_timed
from parvec.evaluate import lexsub
from parvec.text.files import Source
from parvec.text.lemmas import lemma_as


def _fill_mask():
    import transformers

    pipeline = transformers.pipeline("fill-mask", ROBERTA)
    return lambda text, start, end, top: pipeline(f"{text[:start]}<mask>{text[end:]}", top_k=top)


def _part_of(whole, lines, stem):
    """A file of some of a benchmark's items, beside its gold and its candidates."""
    (pool,) = whole.parent.glob("*.candidates")
    stem.with_suffix(".candidates").write_bytes(pool.read_bytes())
    stem.with_suffix(".gold").write_bytes(whole.with_suffix(".gold").read_bytes())
    stem.with_suffix(".preprocessed").write_bytes(b"".join(lines))
    return stem.with_suffix(".preprocessed")


def dev_sets(bench):
    """Every 18th item of CoInCo dev, and every third target of SWORDS dev."""
    whole = bench.data / "benchmarks/coinco/coinco_dev.no_problematic.preprocessed"
    lines = whole.read_bytes().splitlines(True)[17::18]
    sample = _part_of(whole, lines, bench.work / "coinco_sample")
    with xopen(bench.data / "benchmarks/swords/swords-v1.1_dev.json.gz") as file:
        swords = json.load(file)
    swords["targets"] = dict(list(swords["targets"].items())[::3])
    (part := bench.work / "swords_sample.json").write_text(json.dumps(swords))
    return {"CoInCo": sample, "SWORDS": part}


def _light_store(bench, model=ROBERTA):
    """Most of a benchmark's time would go on its words' stored vectors, which add little."""
    return bench.store(
        f"{model.partition('/')[2]}-light", bench.wikipedia[:1], lm=model, contexts=2
    )


def _test_items(bench, step):
    whole = bench.data / "benchmarks/ls07/lst_test.preprocessed"
    return _part_of(whole, whole.read_bytes().splitlines(True)[::step], bench.work / "lst_part")


def _figures(measures):
    return ", ".join(f"{k} {v:.1f}" for k, v in measures.items() if not k.startswith("s"))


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


@benchmark
def masked_positions(bench):
    """the same by the slot's place in its sentence, on 60 items of CoInCo dev for each place"""
    whole = bench.data / "benchmarks/coinco/coinco_dev.no_problematic.preprocessed"
    places = defaultdict(list)
    for line in whole.read_bytes().splitlines():
        *names, index, text = line.split(b"\t")
        place, words = "in the middle", text.split()
        if int(index) == 0:
            place, words[0] = "first, with a capital", words[0].capitalize()
        elif words[int(index) + 1 :] == [b"."]:
            place, words = "last, with no full stop", words[:-1]
        places[place].append(b"\t".join([*names, index, b" ".join(words)]) + b"\n")
    with _light_store(bench) as db:
        for place, lines in sorted(places.items()):
            some = random.Random(0).sample(lines, min(len(lines), bench.size(60, 1)))
            items = _part_of(whole, some, bench.work / "coinco_place")
            yield f"{place}: {_figures(dict(db.evaluate('lexsub', items).rows()))}"


@benchmark
def masked_large(bench):
    """roberta-large against roberta-base, on every tenth item of SemEval-2007 test"""
    items = _test_items(bench, 10)
    for model in bench.size(["FacebookAI/roberta-large", ROBERTA], [ROBERTA]):
        with _light_store(bench, model) as db:
            seconds, measures = cpu_timed(db.evaluate, "lexsub", items)
        yield f"{model}: {_figures(dict(measures.rows()))}; {seconds:.0f} s"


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
    """what `opposites = false` catches and costs, by WordNet, on every fifth item of SemEval-2007 test"""
    items, guesses = _test_items(bench, 5), {}
    with _light_store(bench) as db:
        for kept in (True, False):
            answers = bench.work / f"opposites-{kept}.csv"
            measures = db.evaluate("lexsub", items, answers=answers, opposites=kept)
            guesses[kept] = pl.read_csv(answers).select("word", "guesses").fill_null("").rows()
            yield f"opposites = {kept}: {_figures(dict(measures.rows()))}"
    pairs = _antonyms(bench.peer("wordnet"))
    for kept, rows in guesses.items():
        opposed = [[(w.split(".")[0], g) in pairs for g in some.split(";")] for w, some in rows]
        first, any_of_ten = sum(row[0] for row in opposed), sum(map(any, opposed))
        yield f"opposites = {kept}: of {len(rows)}, an antonym is first in {first}, and among ten in {any_of_ten}"
