"""Labels outlive all that is done to a store. tests/store/test_faults.py has the failing disks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import parvec
from parvec import ParvecError
from parvec.store.writer import writing
from tests.models import tiny_models

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"
TEXT = "We took the coach to London. The coach told the players. They coach the team. " * 2


def test_they_outlive_ingests_tags_models_and_compaction(ingested, extra, tmp_path):
    for module in ("en_core_web_sm", "transformers"):
        extra(module)
    db = ingested(files={"a.txt": TEXT + "She lives here. Their lives were long."}, order=2)
    db.query("""LABEL LEMMA coach WHERE after LIKE ' to %' AS "vehicle" GLOSS "a bus" """)
    db.query("""LABEL LEMMA coach WHERE after LIKE ' told%' AS "trainer" """)
    db.query("""LABEL LEMMA life WHERE true AS "existence" """)
    labels = db.query("FROM labels")
    Path("b.txt").write_text("Two coaches took the team home.")
    model = tiny_models.write(tmp_path / "model", "bert")
    for change in (
        lambda: db.ingest("b.txt"),
        lambda: db.ingest(retrain=True, order=3),
        lambda: db.ingest(tagger="en_core_web_sm"),
        lambda: db.ingest(retrain=True, lm=model),
        db.compact,
    ):
        change()
        assert db.query("FROM labels").equals(labels)
        lines = db.query("CONTEXTS LEMMA coach SHOW name").filter(origin="person")
        assert lines["context_id", "name"].equals(labels.head(4)["context_id", "name"])
        assert db.query('SENSES LEMMA coach SENSE "vehicle"')["gloss"].item() == "a bus"
        assert db.query("FROM senses WHERE name = 'existence'").height
    db.export("labels", "a.csv")
    assert db.label("a.csv").is_empty() and db.check().is_empty()
    db.train("clusters", k=1, into="small")
    with parvec.connect("small") as small:
        assert small.query("FROM labels").equals(labels)


def test_a_writer_does_not_shut_them_out(db, store):
    with writing(store):
        db.query('LABEL power SENSE 1 AS "authority"')
        assert db.query("SENSES power")["name"][0] == "authority"
    with parvec.connect(store) as again:
        assert again.query("SENSES power")["name"][0] == "authority"


LABELLER = """
import sys, parvec
with parvec.connect() as db:
    db.query("FROM labels")
    print(flush=True)
    input()
    for line in sys.argv[1:]:
        db.query(f'LABEL coach IN #{line} AS "{line}"')
        print(line, flush=True)
"""


def test_people_at_once_lose_nothing_though_one_is_killed(db, kinds):
    shares = {name: kinds["vehicle"][turn::3][:15] for turn, name in enumerate("abc")}
    people = [
        subprocess.Popen(
            [sys.executable, "-c", LABELLER, *map(str, lines)],
            env=os.environ | {"PARVEC_USER": name},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        for name, lines in shares.items()
    ]
    for person in people:
        person.stdout.readline()
    for person in people:
        person.stdin.write(b"\n")
    told = [int(people[0].stdout.readline()) for _ in range(3)]
    people[0].kill()
    told += [int(line) for person in people for line in person.communicate()[0].split()]
    found = dict(db.query("SELECT context_id, labelled_by FROM labels").rows())
    assert {*shares["b"], *shares["c"]} <= set(told) <= found.keys()
    assert all(line in shares[name] for line, name in found.items())
    assert db.check().is_empty()


def test_a_store_of_format_1_can_be_labelled(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    with parvec.connect(folder) as db:
        line = db.query("CONTEXTS coach")["context_id"][0]
        db.query(f'LABEL coach IN #{line} AS "vehicle"')
        assert line in db.query('CONTEXTS coach SENSE "vehicle"')["context_id"]
        assert db.check().is_empty()


def test_a_read_only_store_shows_labels_and_refuses_more(db, store, kinds, label):
    label(kinds["left"][:1], "vehicle")
    store.chmod(0o555)
    try:
        for statement in ('LABEL coach SENSE 2 AS "x"', "UNDO"):
            with pytest.raises(ParvecError, match="cannot save labels"):
                db.query(statement)
        assert set(db.query("SENSES coach")["name"]) == {"vehicle", None}
    finally:
        store.chmod(0o755)


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-20], lambda text: text.replace("vehicle", "vehicla"), None]
)
def test_damage_is_an_error_that_the_spare_mends(db, store, kinds, label, damage):
    label(kinds["left"][:1], "vehicle")
    path = store / "labels/labels.json"
    path.write_text(damage(path.read_text())) if damage else path.unlink()
    assert db.check()["file"].to_list() == ["labels/labels.json"]
    for statement in ("FROM labels", "UNDO", 'LABEL coach WHERE true AS "x"'):
        with pytest.raises(ParvecError, match="damaged") as caught:
            db.query(statement)
    assert "spare.json" in caught.value.hint
    shutil.copyfile(store / "labels/spare.json", path)
    assert db.query("FROM labels")["name"].to_list() == ["vehicle"]
