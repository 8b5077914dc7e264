"""Times a part of the vectors of some words, with this release or with release 1.

The part is of the sentences, each with all of its contexts, so it is the whole in small. The
arguments are a corpus, a store, a model, SQL for the words, and the number of sentences.
"""

import json
import os
import sys
import time

import polars as pl

import parvec
from parvec.ingest import vectorise

corpus, store, model, words, count = sys.argv[1:]
all_groups = vectorise._groups


def size(contexts):
    return int(contexts.unique("sentence_id")["text"].str.len_chars().sum())


def one_small_group(*arguments):
    whole = pl.concat(all_groups(*arguments))
    sentences = whole["sentence_id"].unique().sort()
    chosen = sentences.gather_every(max(1, len(sentences) // int(count)))
    part = whole.filter(pl.col("sentence_id").is_in(chosen.implode()))
    start = time.process_time()
    yield part.sort("target", "context_id")
    seconds = time.process_time() - start
    report = {"contexts": len(whole), "sentences": len(sentences), "timed": len(chosen)}
    print(json.dumps(report | {"seconds": seconds * size(whole) / size(part)}), flush=True)
    os._exit(0)


if os.environ.get("RELEASE_1"):  # it would take bfloat16 where the processor has it
    import torch
    from parvec.lm import pretrained

    pretrained._precision = lambda *_: torch.float32

db = parvec.connect(store, create=True)
db.ingest(corpus, lm=model)
vectorise._groups = one_small_group
quoted = ("'" + word.replace("'", "''") + "'" for (word,) in db.query(words).rows())
db.query(f"VECTORIZE {', '.join(quoted)}")
