"""A damaged store gives a plain error, and a command that meets the damage changes nothing."""

import json
import os
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

import parvec
from parvec import ParvecError
from parvec.store.manifest import read_manifest

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"


def garble(path):
    path.write_bytes(bytes(byte ^ 0x55 for byte in path.read_bytes()))


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 4] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("table", "harm"),
    [
        ("vectors", os.remove),
        ("sentences", lambda path: os.truncate(path, 100)),
        *((table, garble) for table in ("documents", "words", "fillers")),
        # Their rows are copied into new files, whose checksums would be right.
        *((table, flip) for table in ("documents", "words", "fillers")),
    ],
)
def test_an_ingest_into_a_damaged_store(store, cli, table, harm):
    harm(path := store / "data" / read_manifest(store).of(table)[0].name)
    before = (store / "manifest.json").read_text()
    Path("more.txt").write_text("The coach left again.")
    result = cli("ingest", "more.txt")
    assert result.status == 1
    assert f"the store is damaged: data/{path.name}" in result.err
    assert (store / "manifest.json").read_text() == before


def test_no_model_is_built_from_damaged_text(store, db):
    flip(store / "data" / read_manifest(store).of("sentences")[0].name)
    with pytest.raises(ParvecError, match="fails its checksum"):
        db.ingest(retrain=True, order=2)


def places(value, path=()):
    """The path to each value of a manifest; of a list, only its first item."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value[:1])):
            yield (*path, key)
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize("migrated", [False, True])
def test_each_value_of_a_manifest_has_its_type_checked(tmp_path, migrated):
    folder = shutil.copytree(FORMAT_1, tmp_path / "s")
    sound = (folder / "manifest.json").read_text()
    sound = read_manifest(folder).to_json() if migrated else sound
    tried = 0
    for *parents, key in places(json.loads(sound)):
        manifest = json.loads(sound)
        holder = reduce(getitem, parents, manifest)
        if parents[-1:] == ["k"]:
            continue  # only ever shown
        for wrong in ["x", 1.5, {"a": 1}] if holder[key] is not None else [1.5, [1]]:
            if type(wrong) is not type(reduce(getitem, (*parents, key), json.loads(sound))):
                holder[key] = wrong
                (folder / "manifest.json").write_text(json.dumps(manifest))
                with pytest.raises(ParvecError, match="is damaged"):
                    read_manifest(folder)
                tried += 1
    assert tried > 100


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda m: m["trained"].update(nmf=5), "nmf cannot be 5"),
        (lambda m: m["model"].update(fillers=-1), "fillers cannot be -1"),
        (lambda m: m["batches"][0].update(contexts=0), "contexts cannot be 0"),
        (lambda m: m["batches"][0].update(tokens=7), "tokens cannot be 7"),
        (lambda m: m["text"].update(rules=99), "rules cannot be 99"),
        (lambda m: m["text"].pop("language"), "it lacks 'language'"),
    ],
)
def test_check_names_the_wrong_value(store, cli, change, named):
    manifest = json.loads((store / "manifest.json").read_text())
    change(manifest)
    (store / "manifest.json").write_text(json.dumps(manifest))
    result = cli("check")
    assert result.status == 1
    assert named in result.err


def test_an_error_of_parvecs_own_is_not_blamed_on_a_sound_store(store, monkeypatch):
    monkeypatch.setattr("parvec.ingest.compaction.compact", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        parvec.connect(store).compact()
