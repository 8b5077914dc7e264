import shutil

import pytest

import parvec


@pytest.fixture(scope="session")
def sensed(built, tmp_path_factory):
    """A store in which every line of "coach" has its vector and its sense."""
    folder = shutil.copytree(built, tmp_path_factory.mktemp("sensed") / "store")
    with parvec.connect(folder) as db:
        db.query("CONTEXTS coach SHOW sense; CONTEXTS LEMMA coach SHOW sense")
    return folder


@pytest.fixture
def store(sensed, tmp_path):
    return shutil.copytree(sensed, tmp_path / "parvec-store")


@pytest.fixture(scope="session")
def kinds(sensed):
    """The ids of "coach" by the pattern that wrote each line, which no model has a say in."""
    with parvec.connect(sensed) as db:
        lines = db.query("CONTEXTS coach").select("context_id", "before", "after").rows()
    patterns = ("praised", "fired", "shouted", "boarded", "left", "drove")
    found = {word: [i for i, before, after in lines if word in before + after] for word in patterns}
    found["trainer"] = found["praised"] + found["fired"] + found["shouted"]
    found["vehicle"] = found["boarded"] + found["left"] + found["drove"]
    return found


@pytest.fixture
def label(db):
    def give(ids, name, gloss=""):
        listed = ", ".join(f"#{context_id}" for context_id in ids)
        glossed = ("GLOSS ?", [gloss]) if gloss else ("", [])
        return db.execute(f"LABEL coach IN {listed} AS ? {glossed[0]}", [name, *glossed[1]])

    return give
