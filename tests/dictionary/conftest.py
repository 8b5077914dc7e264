import shutil
from pathlib import Path

import pytest

import parvec
from tests import corpus

TABLE = """headword,name,pos,gloss,example
coach,vehicle,noun,a vehicle carrying many passengers,Crowded coaches drove through the town.
coach,trainer,n.,someone in charge of training an athlete or a team,The coach praised his players.
coach,teach,verb,teach and supervise someone,She coached him in algebra.
Aardvark,animal,,a burrowing mammal of Africa,Two aardvarks dug for termites.
"""


def small_store(folder, seed):
    text = corpus.write(folder / "corpus.jsonl", documents=16, sentences=15, seed=seed)
    with parvec.connect(folder / "store", create=True) as db:
        db.ingest(text, lm="ngram", lazy=True, fillers=10)
    return folder / "store"


@pytest.fixture(scope="session")
def bare(tmp_path_factory):
    return small_store(tmp_path_factory.mktemp("bare"), seed=0)


@pytest.fixture(scope="session")
def other_corpus(tmp_path_factory):
    return small_store(tmp_path_factory.mktemp("other"), seed=1)


@pytest.fixture(scope="session")
def defined(bare, tmp_path_factory):
    folder = tmp_path_factory.mktemp("defined")
    (folder / "d.csv").write_text(TABLE)
    with parvec.connect(shutil.copytree(bare, folder / "store")) as db:
        db.dictionary(folder / "d.csv")
        db.query("ENTRY LEMMA coach")
    return folder / "store"


@pytest.fixture
def store(defined, tmp_path):
    return shutil.copytree(defined, tmp_path / "parvec-store")


@pytest.fixture
def fresh(bare, tmp_path):
    with parvec.connect(shutil.copytree(bare, tmp_path / "fresh")) as db:
        yield db


@pytest.fixture
def load():
    def load(db, text, name="d.csv"):
        Path(name).write_text(text, encoding="utf-8")
        return db.dictionary(name)

    return load
