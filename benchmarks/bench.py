"""What the benchmarks share: the data, stores that are built once, and clocks."""

import importlib
import os
import pkgutil
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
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


def all_benchmarks():
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):  # each adds its own
        if module.name != "__main__":
            importlib.import_module(f"benchmarks.{module.name}")
    return BENCHMARKS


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
        """An outside program's path. Ask after yielding parvec's own figures: without it, the
        benchmark ends here.
        """
        if not self.peers.get(name):
            raise Unavailable(f"the comparison needs --{name}")
        return self.peers[name]

    def report(self, function):
        try:
            yield from function(self)
        except Unavailable as reason:
            yield f"skipped: {reason}"

    @property
    def wikipedia(self):
        return sorted(self.data.glob("corpora/wikipedia-?.txt.xz"))

    def store(self, name="wikipedia", paths=None, **options):
        """A lazy store that is kept for later runs; by default, of all the Wikipedia files."""
        db = parvec.connect(self.work / name, create=True)
        if dict(db.info().rows())["model"].startswith("none"):
            db.ingest(paths or self.wikipedia, lazy=True, **{"lm": "ngram"} | options)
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


def cpu_timed(function, *arguments, **options):
    """As `timed`, in CPU seconds: of all threads, and of the programs that end meanwhile."""

    def used():
        programs = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + programs.ru_utime + programs.ru_stime

    start = used()
    result = function(*arguments, **options)
    return used() - start, result


@contextmanager
def one_core():
    """Keeps this thread, and the threads and programs that it starts, to one core."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def medians(*functions, repeats=9):
    """Each one's median time. They take turns, so that a busy moment slows them alike."""
    rounds = [[timed(function)[0] for function in functions] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


# A program inherits the peak memory of the one that starts it, so a small one does that.
_STARTER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
os.write(int(sys.argv[1]), b"%f %d" % (time.perf_counter() - start, usage.ru_maxrss * 1024))
sys.exit(status != 0)
"""


def run(*command, **streams):
    """The seconds that a program takes, and the most memory that it holds, mapped files too."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with tempfile.TemporaryFile() as report:
        starter = [sys.executable, "-S", "-c", _STARTER, str(report.fileno())]
        if subprocess.call([*starter, *command], pass_fds=[report.fileno()], **quiet | streams):
            raise RuntimeError(f"{command} failed")
        report.seek(0)
        seconds, memory = report.read().split()
    return float(seconds), int(memory)
