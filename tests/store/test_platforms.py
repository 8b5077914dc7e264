"""The ways of Windows and of network drives, imitated."""

import errno
import os
import stat
from pathlib import Path

import pytest

import parvec
from parvec.store import files, labels, writer

MAPS = Path("/proc/self/maps")


def test_a_folder_that_onedrive_marks_read_only_is_written_to(db, store, monkeypatch):
    real = Path.stat

    def marked(path, **options):
        mode, *rest = status = real(path, **options)
        return os.stat_result((mode & ~0o222, *rest)) if path == store else status

    monkeypatch.setattr(Path, "stat", marked)
    with pytest.raises(parvec.ParvecError, match="read-only"):
        db.compact()
    monkeypatch.setattr(files, "ON_WINDOWS", True)
    db.compact()
    with labels.editing(store):
        pass
    assert all(path.stat().st_mode & stat.S_IWUSR for path in store.glob("labels/**/*"))
    assert (store / labels.FILE).exists()


@pytest.mark.skipif(not MAPS.exists(), reason="needs the list of mapped files that Linux keeps")
def test_a_mapped_file_is_neither_replaced_nor_deleted(ingested, monkeypatch):
    refused = set()

    def as_on_windows(function):
        def call(*paths, **options):
            if any(f" {os.path.abspath(path)}\n" in MAPS.read_text() for path in paths):
                refused.add(function.__name__)
                raise PermissionError(errno.EACCES, "the file is being used by another process")
            function(*paths, **options)

        return call

    monkeypatch.setattr(os, "replace", as_on_windows(os.replace))
    monkeypatch.setattr(os, "unlink", as_on_windows(os.unlink))
    monkeypatch.setattr(writer, "GRACE_SECONDS", 0)
    db = ingested(files={"a.txt": "The coach left at noon. The bus left at noon."}, order=2)
    question = "SUBSTITUTES IN 'The [coach] left at noon.' TOP 2"
    before = db.query(question)
    with parvec.connect(db._folder) as other:
        other.ingest(retrain=True, fillers=7)  # which makes the same index again
        other.ingest(retrain=True, order=3)
        other.ingest(retrain=True, order=2, fillers=100)
    assert refused == {"replace", "unlink"}
    assert db.query(question).equals(before)
    assert db.check().is_empty()


@pytest.mark.parametrize("code", [errno.EINVAL, errno.EIO])
def test_a_drive_that_cannot_sync_a_folder(store, monkeypatch, code):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(code, os.strerror(code))

    def commit():
        with writer.writing(store) as one, labels.editing(store):
            one.commit(one.manifest)

    monkeypatch.setattr(os, "fsync", fsync)
    if code == errno.EINVAL:
        commit()
        assert (store / labels.FILE).exists()
    else:
        with pytest.raises(parvec.ParvecError, match="Input/output error"):
            commit()
