"""roberta-base on one core, against transformers in float32."""

import json
import statistics
from collections import Counter
from functools import partial

import polars as pl
from xopen import xopen

import parvec
from benchmarks.bench import PARVEC, ROBERTA, benchmark, cpu_timed, one_core, run, timed
from benchmarks.stages import measure
from parvec.models.masked.engine import Passage
from parvec.models.masked.loading import load
from parvec.models.protocol import Slot
from parvec.models.registry import load_model
from parvec.store.manifest import read_manifest

QUESTIONS = {
    "power": "Congress has the power to lay and collect taxes on incomes.",
    "coach": "The coach told the players that they would have to run faster if they wanted to win.",
    "vital": "In the years after the war, the railway played a vital part in bringing coal, grain "
    "and timber from the north to the ports, and in taking the troops back to their homes.",
}


def transformers_model():
    import torch
    import transformers

    torch.set_num_threads(1)
    model = transformers.AutoModelForMaskedLM.from_pretrained(ROBERTA, dtype="float32")
    model.requires_grad_(False)
    return torch, transformers.AutoTokenizer.from_pretrained(ROBERTA), model


def _turns(functions, repeats):
    rounds = [[cpu_timed(function)[0] for function in functions] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def _share_in_products(engine, work, folder, repeats):
    """Of the time of `work`, by the runtime's own profile of each stage."""
    import onnxruntime

    def profiled(index, stage):
        options = stage.get_session_options()
        options.enable_profiling, options.profile_file_prefix = True, str(folder / f"stage{index}")
        return onnxruntime.InferenceSession(stage._model_path, options)

    usual, spent = engine._stages, Counter()
    engine._stages = [profiled(*pair) for pair in enumerate(usual)]
    seconds = sum(timed(work)[0] for _ in range(repeats))
    for stage in engine._stages:
        with open(stage.end_profiling()) as file:
            for event in json.load(file):
                spent[event["args"].get("op_name")] += event["dur"] / 1e6
    engine._stages = usual
    return spent["MatMulIntegerToFloat"] / seconds


@benchmark
def masked_pieces(bench):
    """pieces a second, against transformers' encoder on batches of 16 that need no padding"""
    with one_core():
        torch, tokenizer, model = transformers_model()
        with xopen(bench.wikipedia[0], encoding="utf-8") as file:
            lines = [line for line, _ in zip(file, range(200), strict=False) if len(line) > 300]
        rows = tokenizer(lines[: bench.size(16, 2)], max_length=32, truncation=True)["input_ids"]
        engine = load(ROBERTA, None, None, None).engine
        passages = [Passage(tuple(row), tuple(range(len(row)))) for row in rows]

        def read():
            engine.read(passages, [10])

        ours, theirs = _turns([read, lambda: model.roberta(torch.tensor(rows))], bench.size(9, 1))
        pieces = sum(map(len, rows))
        yield f"parvec {pieces / ours:.0f}, transformers {pieces / theirs:.0f}, {theirs / ours:.2f} times"
        share = _share_in_products(engine, read, bench.work, bench.size(9, 1))
        yield f"{share:.0%} of parvec's time is in matrix products"


@benchmark
def masked_question(bench):
    """PARAPHRASE in a new sentence, against one pass of transformers over it"""
    with one_core(), bench.masked_store() as db:
        _, tokenizer, model = transformers_model()
        for word, sentence in list(QUESTIONS.items())[: bench.size(3, 1)]:
            db.paraphrase(word, sentence)
            numbers = iter(range(1, 99))  # no sentence is asked twice, since its answer is kept

            def ask(word=word, sentence=sentence, numbers=numbers):
                db.paraphrase(word, f"{sentence[:-1]} {next(numbers)}.")

            given = tokenizer(f"{sentence[:-1]} 0.", return_tensors="pt")
            ours, theirs = _turns([ask, lambda given=given: model(**given)], bench.size(9, 1))
            pieces = given["input_ids"].numel()
            yield f"{pieces} pieces: {ours * 1e3:.0f} ms against {theirs * 1e3:.0f}, {ours / theirs:.1f} times"


@benchmark
def masked_process(bench):
    """`parvec query` as a whole process, against the same on an n-gram store of the same text"""
    statement = f'PARAPHRASE power IN "{QUESTIONS["power"]}"'
    commands = []
    for db in (bench.masked_store(), bench.store("wikipedia-1", bench.wikipedia[:1])):
        with db:
            db.query(statement)
            commands.append([*PARVEC, "query", statement, "--store", db._folder])
    with one_core():
        ours, theirs = _turns([partial(run, *command) for command in commands], bench.size(5, 1))
    yield f"{ours:.2f} s against {theirs:.2f}, {ours / theirs:.1f} times"
    yield f"{run(*commands[0])[1] / 1e6:.0f} MB at most, mapped files too"


@benchmark
def masked_rate(bench):
    """vectors a second, against the fill-mask pipeline of transformers at top 100"""
    import transformers

    with bench.masked_store() as db:
        some = "SELECT text FROM sentences WHERE sentence_id < ?"
        sentences = db.query(some, [bench.size(200, 2)])["text"]
    (path := bench.work / "sentences.txt").write_text("\n".join(sentences), encoding="utf-8")
    options = ("--lm", ROBERTA, "--eager", "--store", folder := bench.fresh("eager"))
    with one_core():
        seconds = measure("ingest", path, *options)["Computing vectors"]["cpu"]
    with one_core(), parvec.connect(folder) as db:
        places = db.query(
            """SELECT text, char_start, char_end FROM contexts JOIN sentences USING (sentence_id)
            WHERE has_vector ORDER BY hash(context_id)"""
        )
        eager = len(places) / seconds
        places = places.head(bench.size(48, 2)).sort(pl.col("text").str.len_chars()).rows()
        blanks = [
            Slot(text[:start] + text[end:], start, start, [], []) for text, start, end in places
        ]
        masked = [f"{text[:start]}<mask>{text[end:]}" for text, start, end in places]
        _, tokenizer, model = transformers_model()
        fill = transformers.pipeline("fill-mask", model, tokenizer=tokenizer, device="cpu")
        ours = load_model(folder, read_manifest(folder))
        tasks = (
            lambda: ours.fillers(blanks, 100),
            lambda: fill(masked, top_k=100, batch_size=8),
            lambda: fill(masked, top_k=100),
        )
        same, batched, singly = (len(places) / spent for spent in _turns(tasks, 1))
    yield f"the same task, a masked pass a slot: {same / batched:.1f} times"
    yield f"that is parvec's {same:.1f} against the pipeline's {batched:.1f}, in batches of like length"
    yield f"another task: an eager ingest, an unmasked pass a sentence, {eager:.0f}"
    yield f"that is {eager / singly:.0f} times the pipeline's {singly:.1f} for a masked pass a slot, unbatched"
