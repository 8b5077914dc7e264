"""A tiny folder with the layout of the reference data, for running the benchmarks."""

import json
from collections import Counter
from fnmatch import fnmatch
from functools import partial
from itertools import islice

from xopen import xopen

# Two words of the timed questions, and the members of the last pseudo-word that is kept.
ASKED_WORDS = "power coach decisive vital".split()


def _head(lines, count):
    return islice(lines, count)


def _head_and_uses(lines):
    """Fifty paragraphs, then a few more for each word that a benchmark asks about."""
    yield from islice(lines, 50)
    lacking = Counter(dict.fromkeys(ASKED_WORDS, 3))
    for line in islice(lines, 10_000):
        if found := lacking.keys() & line.split():
            lacking -= Counter(found)
            yield line


def _short_documents(lines, step, count):
    for line in islice(lines, 0, step * count, step):
        record = json.loads(line)
        yield json.dumps(record | {"text": record["text"][:8_000]}) + "\n"


def _few_targets(lines):
    swords = json.load(lines)
    targets = dict(islice(swords["targets"].items(), 3))
    kept = {key: s for key, s in swords["substitutes"].items() if s["target_id"] in targets}
    labels = {key: swords["substitute_labels"][key] for key in kept}
    yield json.dumps(
        swords | {"targets": targets, "substitutes": kept, "substitute_labels": labels}
    )


# The first pattern that fits a file says how it is cut. Other files are whole.
CUTS = {
    "corpora/sotu.*": partial(_short_documents, step=12, count=20),  # from all its years
    "corpora/*.jsonl.xz": partial(_short_documents, step=1, count=3),
    "corpora/*.txt.xz": _head_and_uses,
    "benchmarks/pseudo-words.tsv": partial(_head, count=22),
    "benchmarks/coinco/*.preprocessed": partial(_head, count=40),
    "benchmarks/ls07/*.preprocessed": partial(_head, count=10),
    "benchmarks/swords/*": _few_targets,
    "benchmarks/tsar2022/*": partial(_head, count=5),
    "benchmarks/wordsim353/*": partial(_head, count=20),
}


def write(data, folder):
    for whole in filter(lambda path: path.is_file(), data.rglob("*")):
        name = whole.relative_to(data)
        (small := folder / name).parent.mkdir(parents=True, exist_ok=True)
        cut = next((cut for pattern, cut in CUTS.items() if fnmatch(name, pattern)), None)
        if cut is None:
            small.symlink_to(whole.resolve())
            continue
        as_it_is = {"encoding": "utf-8", "errors": "surrogateescape", "threads": 0}
        with xopen(whole, **as_it_is) as lines, xopen(small, "w", 1, **as_it_is) as file:
            file.writelines(cut(lines))
    return folder
