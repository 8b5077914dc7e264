"""Every benchmark runs, on toy data and without the programs that it compares with."""

import re
import sys

import pytest

from benchmarks import ingest
from benchmarks.bench import Bench, all_benchmarks, cpu_timed, run
from tests import toy_data

BENCHMARKS = all_benchmarks()


@pytest.fixture(scope="module")
def bench(data, tmp_path_factory):
    """One for all, so that each store is built once."""
    folder = toy_data.write(data, tmp_path_factory.mktemp("data"))
    return Bench(folder, tmp_path_factory.mktemp("work"), peers={}, toy=True)


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_benchmark_reports_figures(bench, extra, name):
    for module in ("kenlm", "torch", "transformers"):
        extra(module)
    lines = list(bench.report(BENCHMARKS[name]))
    figures = [line for line in lines if not line.startswith("skipped")]
    assert figures, "parvec's own side must run without its peer"
    for line in figures:
        assert re.search(r"\d", line) and not re.search(r"\b(nan|inf|None)\b", line), line


def test_only_the_comparison_is_skipped_without_a_peer(tmp_path):
    def compare(bench):
        yield "ours 1"
        yield f"theirs {bench.peer('lmplz')}"

    given, lacking = (Bench(tmp_path, tmp_path, {"lmplz": peer}) for peer in ("2", None))
    assert list(given.report(compare)) == ["ours 1", "theirs 2"]
    assert list(lacking.report(compare)) == ["ours 1", "skipped: the comparison needs --lmplz"]


def test_a_stage_that_the_smaller_ingest_skips_is_reported(tmp_path, monkeypatch):
    stage = {"seconds": 2, "cpu": 2, "memory": 10**9}
    runs = iter([{"All": stage}, {"Joining": stage, "All": stage}])
    monkeypatch.setattr(ingest, "measure", lambda *arguments: next(runs))
    joining, whole = ingest.stages(Bench(tmp_path, tmp_path, peers={}))
    assert joining == "Joining: 2.0 s and 1.00 GB, in the larger only"
    assert whole.startswith("All: 2.0 s and 2.0 s, 1.0 times")


def test_cpu_seconds_include_those_of_a_program():
    busy = "import time\nwhile time.process_time() < 0.1: pass"
    assert cpu_timed(run, sys.executable, "-c", busy)[0] >= 0.09


def test_a_programs_memory_is_its_own():
    held = b"x" * 300_000_000
    memory = run(sys.executable, "-c", "held = b'x' * 100_000_000")[1]
    assert 100_000_000 < memory < len(held)
