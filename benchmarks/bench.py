"""What the benchmarks share: the data, stores that are built once, and clocks."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import parvec

BENCHMARKS = {}
PARVEC = [sys.executable, "-m", "parvec"]
ROBERTA = "FacebookAI/roberta-base"


def benchmark(function):
    """A function of a `Bench` that yields the lines of its report."""
    BENCHMARKS[function.__name__] = function
    return function


class Unavailable(Exception):
    pass


@dataclass
class Bench:
    data: Path
    work: Path
    peers: dict
    toy: bool = False  # the data are tiny, and the run only shows that the benchmark works

    def size(self, real, toy):
        return toy if self.toy else real

    def peer(self, name):
        if not self.peers[name]:
            raise Unavailable(f"give --{name.replace('_', '-')}")
        return self.peers[name]

    @property
    def wikipedia(self):
        return sorted(self.data.glob("corpora/wikipedia-?.txt.xz"))

    def store(self, name="wikipedia", paths=None, **options):
        """A lazy store that is kept for later runs; by default, of all the Wikipedia files."""
        db = parvec.connect(self.work / name, create=True)
        if dict(db.info().rows())["model"].startswith("none"):
            db.ingest(paths or self.wikipedia, lazy=True, **options)
        return db

    def masked_store(self):
        return self.store("roberta", self.wikipedia[:1], lm=ROBERTA)

    def fresh(self, name):
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def copy(self, db, name):
        """A store's files never change, so its copy is made of links."""
        skipped = shutil.ignore_patterns("*.lock")
        return shutil.copytree(db._folder, self.fresh(name), ignore=skipped, copy_function=os.link)


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def medians(*functions, repeats=9):
    """Each one's median time. They take turns, so that a busy moment slows them alike."""
    rounds = [[timed(function)[0] for function in functions] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def run(*command, **streams):
    """The seconds that a program takes, and the most memory that it holds, mapped files too."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start = time.perf_counter()
    with subprocess.Popen(command, **quiet | streams) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024
