"""Reading and tokenising plain text, against release 1."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from xopen import xopen

import parvec
from benchmarks.bench import benchmark

# An ingest that stops before it counts words, and prints the CPU seconds from when it began to read:
# until its sentences and tokens were written, and until the end. It uses only what both releases offer.
_INGEST = """
import logging, os, sys, time
import parvec

class Clock(logging.Handler):
    starts = {}

    def emit(self, record):
        label = getattr(getattr(record, "progress", None), "label", None)
        now = self.starts.setdefault(label, time.process_time())
        if label == "Counting words":
            start, written = self.starts["Reading files"], self.starts.get("Reading capitals", now)
            print(written - start, now - start, flush=True)
            os._exit(0)

logging.getLogger("parvec").addHandler(Clock())
logging.getLogger("parvec").setLevel(logging.DEBUG)
parvec.connect(sys.argv[2], create=True).ingest(sys.argv[1], lm="ngram", lazy=True, workers=1)
"""
_WIDTH = 70


def _printed(paragraph):
    """Hard-wrapped, with a long word broken in the middle where its first half still fits."""
    lines = [""]
    for word in paragraph.split():
        half = len(word) // 2
        if len(lines[-1]) + len(word) <= _WIDTH:
            lines[-1] += word + " "
        elif half >= 4 and word.isalpha() and len(lines[-1]) + half < _WIDTH:
            lines[-1] += word[:half] + "-"
            lines.append(word[half:] + " ")
        else:
            lines.append(word + " ")
    return "\n".join(map(str.rstrip, lines)) + "\n\n"


def _seconds(bench, source, path):
    done = subprocess.run(
        [sys.executable, "-c", _INGEST, path, bench.fresh("reading")],
        cwd=bench.work,
        env=os.environ | {"PYTHONPATH": str(source)},
        stdout=subprocess.PIPE,
        check=True,
    )
    bench.fresh("reading")
    return [float(seconds) for seconds in done.stdout.split()]


@benchmark
def reading(bench):
    """CPU time from a file of plain text to its stored tokens, against release 1"""
    with xopen(bench.wikipedia[0], encoding="utf-8") as file:
        paragraphs = file.readlines(12_500_000)
    texts = {"a paragraph a line": paragraphs, "wrapped and hyphenated": map(_printed, paragraphs)}
    paths = {name: bench.work / f"{name}.txt" for name in texts}
    for name, path in paths.items():
        path.write_text("".join(texts[name]), encoding="utf-8")
    ours = Path(parvec.__file__).parents[1]
    words = sum(len(paragraph.split()) for paragraph in paragraphs)
    yield f"{words:,} words: {_seconds(bench, ours, paths['a paragraph a line'])[0]:.2f} s"
    sources = ours, bench.peer("release_1").resolve()
    for name, path in paths.items():
        rounds = [[_seconds(bench, source, path) for source in sources] for _ in range(3)]
        (now, with_case), (before, _) = np.median(rounds, axis=0)
        yield (
            f"{name}: {now:.2f} s against {before:.2f} s, {now / before:.2f} times; "
            f"{with_case / before:.2f} times with the reading of capitals"
        )
