"""Ingest on a Dask cluster."""

import subprocess
import sys

import pytest

from parvec import ParvecError
from parvec.jobs import open_jobs
from tests.ingest.test_ingest import OPTIONS, everything


@pytest.fixture
def cluster(extra, tmp_path):
    """A client of a real scheduler on loopback, with its process and those of its two workers."""
    distributed = extra("distributed")

    def start(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        return subprocess.Popen(
            [*command, "--scheduler-file", tmp_path / "s.json"], stderr=subprocess.DEVNULL
        )

    processes = [start("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")]
    processes += [
        start("worker", "--no-nanny", "--nthreads", "1", "--dashboard-address", "127.0.0.1:0")
        for _ in "ab"
    ]
    try:
        with distributed.Client(scheduler_file=tmp_path / "s.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield client, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_rows_though_a_worker_dies(
    db, cluster, ingested, corpus_file, monkeypatch
):
    from parvec.ingest import vectorise
    from parvec.store.writer import Writer

    client, (_, *workers) = cluster
    monkeypatch.setattr(vectorise, "CONTEXTS_PER_FILE", (500, 500))
    add = Writer.add
    monkeypatch.setattr(
        Writer, "add", lambda writer, *files: (workers[0].kill(), add(writer, *files))
    )
    spread = ingested(corpus_file, lazy=False, scheduler=client.scheduler.address, **OPTIONS)
    assert everything(spread) == everything(db)
    assert workers[0].poll() is not None
    ran = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes))
    assert {"tokenise", "count_shard", "run"} <= {name.strip("_") for name in ran}


LOSE_THE_SCHEDULER = """
import os, signal, sys
from parvec import cluster
from parvec.__main__ import main
cluster.CONNECT_SECONDS = 3
submit, scheduler = cluster.Cluster.submit, int(sys.argv.pop())
cluster.Cluster.submit = lambda *given: (submit(*given), os.kill(scheduler, signal.SIGKILL))[0]
main()
"""


def test_a_scheduler_that_dies(cluster, corpus_file):
    client, (scheduler, *_) = cluster
    arguments = [
        "ingest",
        corpus_file,
        "--lm=ngram",
        "--scheduler",
        client.scheduler.address,
        str(scheduler.pid),
    ]
    client.close()
    command = [sys.executable, "-c", LOSE_THE_SCHEDULER, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert "error: lost the Dask scheduler" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_worker_without_the_files_and_then_no_workers(cluster, monkeypatch):
    monkeypatch.setattr("parvec.cluster.WORKERLESS_SECONDS", 1)
    client, (_, *workers) = cluster
    with open_jobs(1, 10**9, client.scheduler.address) as jobs:
        with pytest.raises(ParvecError, match="the store's folder at the same path"):
            list(jobs.spread(open, ["absent.txt"]))
        for worker in workers:
            worker.kill()
            worker.wait()
        with pytest.raises(ParvecError, match="has no workers"):
            list(jobs.spread(abs, [-1]))
    with (
        pytest.raises(ParvecError, match="has no workers"),
        open_jobs(1, 10**9, client.scheduler.address),
    ):
        pass


def test_a_cluster_tags_as_one_machine_does(extra, cluster, ingested):
    extra("en_core_web_sm")
    options = {
        "files": {"a.txt": "She lives here. Their lives were long."},
        "tagger": "en_core_web_sm",
    }
    spread = ingested(**options, scheduler=cluster[0].scheduler.address)
    assert spread.query("CONTEXTS lives SHOW pos")["pos"].to_list() == ["VERB", "NOUN"]
