"""Whatever stops a writer, the store opens at a commit, and the same command then finishes."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import parvec
from parvec import ParvecError
from parvec.models import arrays
from parvec.models.ngram import estimate, indexing
from parvec.store import labels
from parvec.store.checking import problems
from parvec.store.manifest import read_manifest
from tests import corpus


class Killed(BaseException):
    """Unlike an error, this leaves everything as it lies."""


class Faults:
    """Counts every write, sync and rename, and fails the chosen one."""

    def __init__(self, monkeypatch):
        self.count, self.fail_at, self.fault, self.watch = 0, None, None, None
        self.one_thread = threading.RLock()
        points = [
            (os, "fsync"),
            (os, "replace"),
            (pq.ParquetWriter, "write_table"),
            (Path, "write_text"),
            (Path, "write_bytes"),
            (arrays, "append"),
            (estimate, "append"),
            (indexing, "append"),
        ]
        for owner, name in points:
            monkeypatch.setattr(owner, name, self.guarded(getattr(owner, name)))
        remove = shutil.rmtree
        monkeypatch.setattr(
            shutil, "rmtree", lambda *a, **k: None if self.dead else remove(*a, **k)
        )

    @property
    def dead(self):
        return (
            self.fail_at is not None
            and self.count > self.fail_at
            and isinstance(self.fault, Killed)
        )

    def guarded(self, function):
        def call(*arguments, **options):
            with self.one_thread:
                if self.watch:
                    self.watch()
                self.count += 1
                if self.fail_at is not None and self.count > self.fail_at:
                    raise self.fault
                return function(*arguments, **options)

        return call

    def stops(self, command, start, folder):
        """Leaves `folder` as a kill would at each point of the command, then as errors at some do.

        A kill leaves everything as it lies, so copies taken in one run stand for all the kills.
        """
        copies = []
        self.watch = lambda: copies.append(copy(folder, folder.with_name(f"kill-{len(copies)}")))
        copy(start, folder)
        command()
        self.watch = None
        assert len(copies) > 5
        for left in copies:
            yield copy(left, folder)
        for point in range(0, len(copies), 11):
            copy(start, folder)
            self.count, self.fail_at = 0, point
            self.fault = KeyboardInterrupt() if point % 2 else OSError(errno.ENOSPC, "No space")
            with pytest.raises(KeyboardInterrupt if point % 2 else ParvecError):
                command()
            self.fail_at = None
            yield folder


def copy(source, folder):
    def copy_file(*paths):
        with suppress(FileNotFoundError):  # another thread has removed it
            shutil.copy2(*paths)

    shutil.rmtree(folder, ignore_errors=True)
    return shutil.copytree(source, folder, copy_function=copy_file)


def listed(folder):
    return sorted(file.sha256 for file in read_manifest(folder).files)


def remains(folder):
    """All that a resumed command can see: it empties the folder of unfinished files unread."""
    committed = listed(folder) if (folder / "manifest.json").exists() else []
    return (*committed, *sorted(path.name for path in [*folder.glob("*"), *folder.glob("data/*")]))


def fresh(db):
    db.ingest("a.txt", order=2, workers=1, fillers=3)


def label(db):
    db.query('LABEL coach IN #1 AS "vehicle"')


COMMANDS = {
    "create": ([], fresh),
    "retrain": ([fresh, label], lambda db: db.ingest(retrain=True, order=3, workers=1)),
    "compact": ([fresh, label, lambda db: db.ingest("b.txt", workers=1)], lambda db: db.compact()),
    "import": ([], lambda db: db.import_vectors("a.subvecs", "counts.tsv")),
    "metadata": ([fresh], lambda db: db.metadata("fields.csv")),
    "add": ([fresh, label], lambda db: db.ingest("b.txt", metadata="fields.csv", workers=1)),
    "train": ([fresh], lambda db: db.train("lsa", k=2)),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_kill_at_every_write_sync_and_rename(name, tmp_path, monkeypatch):
    Path("a.txt").write_text("The coach left. The bus left. A coach won.")
    Path("b.txt").write_text("The tram left.")
    Path("a.subvecs").write_text("coach\t1\t0\tcoach left\nbus 1.0\n")
    Path("fields.csv").write_text("file,year\na.txt,1850\nb.txt,1900\n")
    Path("counts.tsv").write_text("bus\t3\n")
    steps, command = COMMANDS[name]
    start, folder = tmp_path / "start", tmp_path / "s"
    start.mkdir()
    for step in steps:
        with parvec.connect(start, create=True) as db:
            step(db)
    faults = Faults(monkeypatch)

    def attempt():
        with parvec.connect(folder, create=True) as db:
            command(db)

    shutil.copytree(start, folder)
    attempt()
    expected, checked, resumed = listed(folder), set(), set()
    for _ in faults.stops(attempt, start, folder):
        if (folder / "manifest.json").exists():
            state = (folder / "manifest.json").read_text()
            assert all(
                (folder / "data" / file.name).exists() for file in read_manifest(folder).files
            )
            assert state in checked or problems(folder, 10**9) == []
            checked.add(state)
        else:
            assert not steps
        assert labels.read_steps(folder) == labels.read_steps(start)
        if (left := remains(folder)) not in resumed:
            resumed.add(left)
            attempt()
            assert listed(folder) == expected
            assert labels.read_steps(folder) == labels.read_steps(start)


REVISIONS = {
    "remove": lambda db: db.remove("a.txt"),
    "replace": lambda db: db.ingest("a.txt", replace=True, lazy=True, workers=1),
}
SEEN = """SELECT (SELECT list(text ORDER BY text) FROM sentences), (SELECT sum(count) FROM words),
    (SELECT list(context_id) FROM labels), (SELECT list(after) FROM lost_labels)"""


@pytest.mark.parametrize("name", REVISIONS)
def test_a_revision_is_whole_or_absent_for_a_reader_beside_it(name, tmp_path, monkeypatch):
    Path("a.txt").write_text("The coach left. The bus left.")
    Path("b.txt").write_text("The tram left.")
    start, folder = tmp_path / "start", tmp_path / "s"
    with parvec.connect(start, create=True) as db:
        db.ingest(["a.txt", "b.txt"], order=2, workers=1, fillers=3)
        label(db)
    Path("a.txt").write_text("A van left. The coach left.")
    shutil.copytree(start, folder)
    faults = Faults(monkeypatch)
    with parvec.connect(folder) as db, parvec.connect(folder, read_only=True) as reader:
        old = reader.query(SEEN).rows()
        REVISIONS[name](db)
        new, states = reader.query(SEEN).rows(), {}
        assert old != new
        for _ in faults.stops(lambda: REVISIONS[name](db), start, folder):
            state = tuple((folder / file).read_text() for file in ("manifest.json", labels.FILE))
            if state not in states:
                states[state] = reader.query(SEEN).rows()
                assert problems(folder, 10**9) == []
                if states[state] == old:
                    REVISIONS[name](db)
                assert reader.query(SEEN).rows() == new
        assert all(seen in (old, new) for seen in states.values())
        assert old in states.values() and new in states.values()


LABELLING = {
    "first": ([], label),
    "later": ([label], lambda db: db.query('LABEL bus WHERE true AS "vehicle"')),
    "undo": ([label], lambda db: db.query("UNDO")),
    "file": ([label], lambda db: db.label("labels.csv")),
}


@pytest.mark.parametrize("name", LABELLING)
def test_labels_are_saved_whole_or_it_is_an_error(name, tmp_path, monkeypatch):
    Path("a.txt").write_text("The coach left. The bus left. A coach won.")
    Path("labels.csv").write_text("context_id,name\n1,bus\n5,bus\n")
    steps, command = LABELLING[name]
    start, folder = tmp_path / "start", tmp_path / "s"
    with parvec.connect(start, create=True) as db:
        for step in (fresh, *steps):
            step(db)
        db.query("SENSES coach")
        db.query("SENSES bus")
    shutil.copytree(start, folder)
    faults = Faults(monkeypatch)
    with parvec.connect(folder) as db:

        def saved():
            return db.query("SELECT context_id, name FROM labels").rows()

        before = saved()
        command(db)
        total, after = faults.count, saved()
        assert total > 5 and before != after
        # The labels are written first. Then the senses are committed, as any table is.
        points = [point for point in range(total) if point < 9 or point % 10 == 0]
        for point, fault in product(points, (Killed(), OSError(errno.ENOSPC, "No space"))):
            shutil.rmtree(folder / labels.FOLDER)
            shutil.copytree(start, folder, dirs_exist_ok=True)
            faults.count, faults.fail_at, faults.fault = 0, point, fault
            try:
                command(db)
                possible = [after]
            except ParvecError as error:
                possible = [after if "labels are changed" in error.reason else before]
            except Killed:
                possible = [before, after]
            faults.fail_at = None
            assert saved() in possible and labels.label_problems(folder) == []
            if saved() == before:
                command(db)
            assert saved() == after


SLOW_INGEST = """
import sys, time
from parvec.ingest import vectorise
from parvec.store.writer import Writer
from parvec.cli.main import main
vectorise.CONTEXTS_PER_FILE = (300, 300)
add = Writer.add
Writer.add = lambda writer, *files: (add(writer, *files), time.sleep(0.3))
main()
"""


def vector_files(folder):
    try:
        return {
            f["name"]
            for f in json.loads((folder / "manifest.json").read_text())["files"]
            if f.get("first")
        }
    except FileNotFoundError:
        return set()


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_real_kill_loses_no_finished_work(db, tmp_path, stop, status):
    folder, options = tmp_path / "s", {"lm": "ngram", "contexts": 150, "fillers": 20}
    command = [
        "ingest",
        corpus.write(tmp_path / "c.jsonl"),
        "--store",
        folder,
        "--lm=ngram",
        "--contexts",
        "150",
        "--fillers",
        "20",
    ]
    writer = subprocess.Popen(
        [sys.executable, "-c", SLOW_INGEST, *command],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while len(vector_files(folder)) < 2:
        assert writer.poll() is None
        time.sleep(0.05)
    with parvec.connect(folder) as reader:
        writer.send_signal(signal.SIGSTOP)
        with pytest.raises(ParvecError, match=f"being written by process {writer.pid}"):
            reader.compact()
        reader.query('LABEL zebra WHERE true AS "animal"')
        assert reader.paraphrase("zebra")["word"].equals(db.paraphrase("zebra")["word"])
        writer.send_signal(signal.SIGCONT)
        writer.send_signal(stop)
        assert "Traceback" not in writer.communicate()[1]
        assert writer.returncode == status
        done = vector_files(folder)
        assert reader.check().is_empty()
        reader.ingest(tmp_path / "c.jsonl", **options)
        assert reader.query("FROM labels")["name"].to_list() == ["animal"]
        assert done < vector_files(folder)
        assert reader.query("FROM substitutes ORDER BY ALL").equals(
            db.query("FROM substitutes ORDER BY ALL")
        )
