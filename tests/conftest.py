import importlib
import os
import random
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import pytest

import parvec
from parvec.cli.main import parvec as commands
from parvec.cli.main import run
from parvec.models.encoder.model import Encoder, Encodings
from tests import corpus

SHARED = Path(os.environ.get("PARVEC_DATA") or Path(__file__).parents[2] / "shared" / "data")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Has numba compile the n-gram model's code once, and not in each worker at the same time."""
    if not any(Path(parvec.__file__).parent.glob("models/ngram/__pycache__/search.*.nbc")):
        with TemporaryDirectory() as folder, parvec.connect(f"{folder}/s", create=True) as session:
            session.ingest(corpus.write(Path(folder, "corpus.jsonl"), documents=1), lm="ngram")


def missing(reason):
    """CI has everything, so there a skip would hide a test that no longer runs."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data():
    if not SHARED.is_dir():
        missing("needs the reference data: set PARVEC_DATA to its folder")
    return SHARED


@pytest.fixture(scope="session")
def extra():
    def load(module):
        try:
            return importlib.import_module(module)
        except ImportError:
            missing(f"needs {module}, from one of the extras")

    return load


@pytest.fixture(scope="session", autouse=True)
def _remembered_encodings():
    """The tests ask about the same few hundred sentences again and again. An encoding is that of
    its sentence alone, as tests/models/test_encoder.py shows, so each is computed once.
    """
    known, encode = {}, Encoder.encode

    def remembering(encoder, places):
        if new := [place for place in dict.fromkeys(places) if (encoder, place) not in known]:
            found = zip(new, *encode(encoder, new), strict=True)
            known.update({(encoder, place): both for place, *both in found})
        embeddings, tags = zip(*(known[encoder, place] for place in places), strict=True)
        return Encodings(np.array(embeddings), list(tags))

    remembering.__wrapped__ = encode
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Encoder, "encode", remembering)
        yield


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PARVEC_STORE", raising=False)
    # A program that a test starts runs the same copy of parvec, and not one that pip installed.
    monkeypatch.setenv("PYTHONPATH", str(Path(parvec.__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.setenv("PARVEC_HISTORY", str(tmp_path / "history"))


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    return corpus.write(tmp_path_factory.mktemp("corpus") / "corpus.jsonl")


@pytest.fixture(scope="session")
def built(tmp_path_factory, corpus_file):
    """A whole store of the made-up corpus. Tests work on copies of it."""
    folder = tmp_path_factory.mktemp("built") / "store"
    with parvec.connect(folder, create=True) as session:
        session.ingest(corpus_file, lm="ngram", contexts=150, fillers=20)
    return folder


@pytest.fixture
def store(built, tmp_path):
    """At the default place, so that commands need no --store."""
    return Path(shutil.copytree(built, tmp_path / "parvec-store"))


@pytest.fixture
def db(store):
    with parvec.connect(store) as session:
        yield session


@pytest.fixture(scope="module")
def shared_db(built, tmp_path_factory):
    """One open session for a file's tests that only ask. A question can store more vectors."""
    with parvec.connect(shutil.copytree(built, tmp_path_factory.mktemp("asked") / "s")) as session:
        yield session


@pytest.fixture(scope="session")
def trained_store(built, tmp_path_factory):
    """A store with every kind of trained model; its embeddings are random."""
    folder = tmp_path_factory.mktemp("trained")
    with parvec.connect(shutil.copytree(built, folder / "s")) as session:
        for kind in ("nmf", "lda", "lsa"):
            session.train(kind, k=[8, 12])
        session.train("clusters", k=4)
        chance = random.Random(0)
        lines = (
            " ".join([word, *(f"{chance.gauss(1, 1):.3f}" for _ in range(6))])
            for word in session.query("SELECT word FROM words ORDER BY word")["word"]
        )
        (folder / "vectors.txt").write_text("\n".join(lines), encoding="utf-8")
        session.train("cbow", word2vec=folder / "vectors.txt")
    return folder / "s"


@pytest.fixture(scope="module")
def trained(trained_store, tmp_path_factory):
    """One open session on a copy, so that no file's tests see the vectors of another's."""
    copy = shutil.copytree(trained_store, tmp_path_factory.mktemp("asked") / "s")
    with parvec.connect(copy) as session:
        yield session


@pytest.fixture
def ingested(tmp_path):
    """Makes a new store of some files, given as name=content or as paths; by default, of n-grams."""
    sessions = []

    def make(*paths, files=None, **options):
        for name, content in (files or {}).items():
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        sessions.append(parvec.connect(tmp_path / f"store{len(sessions)}", create=True))
        quick = {"lm": "ngram", "lazy": "words" not in options}
        sessions[-1].ingest([*paths, *(files or {})], **quick | options)
        return sessions[-1]

    yield make
    for session in sessions:
        session.close()


@pytest.fixture
def cli(capsys):
    """Runs a command in this process."""

    def call(*arguments):
        capsys.readouterr()
        status = run(commands, [str(argument) for argument in arguments], "parvec")
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
