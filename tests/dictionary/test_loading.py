"""`parvec dictionary`, `parvec senses` and `db.tag`."""

from pathlib import Path

import polars as pl
import pytest

import parvec
from parvec import ParvecError
from parvec.engine import dictionary_files, vocabulary
from parvec.models.encoder.model import Encoder
from tests.dictionary.conftest import TABLE


def senses(db, word="coach"):
    sql = "SELECT name, gloss FROM inventory WHERE headword = ? AND name NOT NULL"
    return db.query(sql, [word]).rows()


def lines(db, cue):
    asked = f"CONTEXTS coach WHERE concat(before, after) LIKE '%{cue}%' SHOW name"
    return db.query(asked)


def test_lines_get_the_senses_that_the_dictionary_describes(db):
    assert set(lines(db, "praised")["name"]) == {"trainer"}
    assert set(lines(db, "drove")["name"]) == {"vehicle"}
    rows = db.query("SENSES coach").head(3)
    assert rows["name", "pos"].rows() == [
        ("vehicle", "NOUN"),
        ("trainer", "NOUN"),
        ("teach", "VERB"),
    ]
    assert rows["share"][2] == 0
    assert db.query("SELECT share FROM inventory WHERE headword = 'aardvark'").item() == 0


def test_a_sense_that_the_dictionary_lacks_is_offered_unnamed(fresh, load):
    load(
        fresh,
        "headword,name,gloss,example\npower,right,the legal right to act,The court has the power to decide.",
    )
    names = fresh.query("CONTEXTS power SHOW name").group_by(pl.col("before").str.contains("naval"))
    assert {key: set(own["name"]) for (key,), own in names} == {False: {"right"}, True: {None}}


def test_loading_again_updates_and_leaves_people_their_corrections(db, load):
    line = lines(db, "praised")["context_id"][0]
    db.query(f'LABEL coach IN #{line} AS "teach" SPLIT; LABEL coach SENSE "vehicle" AS "bus"')
    ids, steps = (
        db.query("SELECT sense_id FROM inventory WHERE name NOT NULL"),
        db.query("FROM steps"),
    )
    load(db, TABLE)
    assert db.query("FROM steps").equals(steps)
    load(db, "headword,name,gloss\ncoach,Vehicle,a bus for long journeys\ncoach,class,cheap seats")
    assert [name for name, _ in senses(db)] == ["Vehicle", "trainer", "teach", "class"]
    assert senses(db)[0][1] == "a bus for long journeys"
    assert set(ids["sense_id"]) < set(db.query("FROM inventory")["sense_id"])
    assert db.query("SELECT context_id, name FROM labels").rows() == [(line, "teach")]
    assert lines(db, "praised")["name"][0] == "teach"
    db.query("UNDO")
    assert [name for name, _ in senses(db)] == ["bus", "trainer", "teach"]


def test_a_sense_that_was_named_before_keeps_its_id_and_lines(fresh, load):
    line = lines(fresh, "drove")["context_id"][0]
    named = fresh.query(f'LABEL coach IN #{line} AS "Vehicle"')["sense_id"][0]
    rows = load(fresh, TABLE)
    assert rows.filter(name="vehicle")["sense_id"].to_list() == [named]
    assert fresh.query("SELECT context_id, sense_id FROM labels").rows() == [(line, named)]


def test_rows_that_cannot_be_used_are_named(cli, store):
    Path("d.csv").write_text(
        "Headword;Name;Gloss;Example\nmouse;animal;a small rodent;Mice ate it.\n;x;y;\nmouse;;z;\n"
        "mouse;animal;;No such word.\nmouse;animal;a rat;\nmouse;empty;;\nmouse;007;a spy;A ~ hid.\n"
    )
    result = cli("dictionary", "d.csv", "--format", "csv")
    assert result.status == 0
    assert ",animal," in result.out and ",007," in result.out
    reasons = (
        "no headword",
        "no name",
        "no form of",
        "another gloss on line 2",
        "no gloss or example",
    )
    warnings = [line for line in result.err.splitlines() if "skipped" in line]
    for number, (warning, reason) in enumerate(zip(warnings, reasons, strict=True), 3):
        assert f"d.csv, line {number}: " in warning and reason in warning


TEI = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><entry xml:id="c">
<form type="lemma"><orth>zebra</orth></form>
<entry><gramGrp><gram type="pos">n.</gram></gramGrp>
  <sense><sense xml:id="c1"><def>a striped horse; wild</def>
    <cit type="example"><quote>A <oRef/> ran.</quote><bibl>Me</bibl></cit>
    <cit type="translation"><quote>zèbre</quote></cit></sense></sense></entry>
<entry><gramGrp><pos>v.t.</pos></gramGrp><sense><usg type="hint">paint</usg><def>to stripe</def></sense></entry>
</entry></body></text></TEI>"""
DMLEX = """<entry xmlns="http://docs.oasis-open.org/lexidma/ns/dmlex-1.0"><headword>zebra</headword>
<partOfSpeech tag="n-masc"/><sense><definition><text>a striped horse; wild</text></definition></sense></entry>"""


def test_xml_gives_subsenses_and_homographs_and_names_them_by_their_glosses(fresh, load):
    first = ("a striped horse", "NOUN", "a striped horse; wild")
    assert load(fresh, DMLEX, "d.xml")["name", "pos", "gloss"].rows() == [first]
    rows = load(fresh, TEI, "d.xml")["name", "pos", "gloss"].rows()
    assert rows == [first, ("paint", "VERB", "to stripe")]


@pytest.mark.parametrize(
    "name, text, reason",
    [
        (
            "d.xml",
            '<!DOCTYPE TEI [<!ENTITY x SYSTEM "own.txt">]>' + TEI.replace("wild", "&x;"),
            "external",
        ),
        ("d.xml", '<TEI><xi:include xmlns:xi="x" href="own.xml"/></TEI>', "found no sense"),
        ("d.xml", TEI[:-9], "broken"),
        ("d.json", '{"entries": [{"headword": 3}, 4]}', "found no sense"),
        ("d.json", '{"entries": [', "broken"),
        ("d.csv", "word,name\ncoach,bus\n", "no header with the column headword;"),
    ],
)
def test_a_bad_file_changes_nothing_and_reaches_no_other(fresh, load, name, text, reason):
    Path("own.txt").write_text("mine")
    Path("own.xml").write_text(TEI)
    with pytest.raises(ParvecError, match=reason):
        load(fresh, text, name)
    assert fresh.query("FROM steps").is_empty()


def test_a_large_dictionary_waits_until_a_word_is_asked_about(fresh, load, monkeypatch):
    monkeypatch.setattr(dictionary_files, "_PLACED_AT_ONCE", 0)
    assert load(fresh, TABLE)["share"].to_list() == [None, None, None, 0]
    assert fresh.query("FROM senses").is_empty()
    fresh.query("UNDO")
    assert fresh.query("FROM inventory").is_empty()
    assert fresh.query("REDO; SENSES coach")["name"].head(3).to_list() == [
        "vehicle",
        "trainer",
        "teach",
    ]


def test_sentences_outside_the_store_are_tagged(db):
    uses = {
        "trainer": ("coach", "Our coach trains the team every morning."),
        "teach": ("coached", "He coached her in physics."),
        "animal": ("aardvark", "The aardvarks slept."),
        None: ("xylophone", "I play the xylophone."),
    }
    rows = db.tag([{"word": word, "sentence": sentence} for word, sentence in uses.values()])
    assert rows.columns == ["id", "sense_id", "name", "confidence"]
    assert rows["name"].to_list() == list(uses)
    with pytest.raises(ParvecError, match='item 1: "coach" is not in the sentence'):
        db.tag([{"word": "coach", "sentence": "A bus."}])


def test_every_line_is_tagged_from_one_reading_of_its_sentence(fresh, monkeypatch):
    read, encode = [], Encoder.encode

    def recording(encoder, places):
        read.append(places)
        return encode(encoder, places)

    def stop(stage):
        if stage.label == "Computing embeddings" and stage.done and not stage.finished:
            raise KeyboardInterrupt

    monkeypatch.setattr(Encoder, "encode", recording)
    monkeypatch.setattr(vocabulary, "_LINES_AT_ONCE", 50)
    with pytest.raises(KeyboardInterrupt):
        fresh.tag_corpus(["coaches"], top=4, progress=stop)
    saved = fresh.query("SELECT count(pos) FROM contexts").item()
    read.clear()
    rows = fresh.tag_corpus(["coaches"], top=4)
    words = rows["headword"].unique().to_list()
    assert "coach" in words and "the" not in words and len(words) in (4, 5)
    every = {line for word in words for line in fresh.query(f"CONTEXTS LEMMA {word}")["context_id"]}
    assert set(fresh.query("FROM senses")["context_id"]) == every
    assert saved and sum(map(len, read)) == len(every) - saved
    assert any(
        len({place.start for place in some if place.text == some[0].text}) > 1 for some in read
    )
    read.clear()
    assert fresh.tag_corpus().equals(rows.sort("headword", "sense")) and not read


def test_a_cluster_gives_the_same_senses(store, fresh, extra):
    distributed = extra("distributed")
    options = {"processes": False, "n_workers": 1, "dashboard_address": None, "protocol": "tcp"}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        parvec.connect(store) as db,
    ):
        spread = db.tag_corpus(["mouse"], scheduler=cluster.scheduler_address)
    assert spread.equals(fresh.tag_corpus(["mouse"]))


def test_the_benchmark_scores_a_dictionary_against_people_s_senses(fresh):
    kinds = {
        "vehicle": [
            f"A crowded coach drove through {t}." for t in ("York", "Hull", "Bath", "Leeds", "Ely")
        ],
        "trainer": [
            f"The coach praised the {t} after the game."
            for t in ("team", "club", "squad", "side", "boys")
        ],
    }
    rows = [("coach", sentence, sense) for sense, some in kinds.items() for sentence in some]
    rows[-1] = (*rows[-1][:2], "vehicle")
    pl.DataFrame(rows, ["word", "sentence", "sense"], orient="row").write_csv("uses.csv")
    Path("d.csv").write_text(TABLE)
    found = dict(fresh.evaluate("dictionary", "uses.csv", dictionary="d.csv").rows())
    assert found["right from definitions"] == found["right with one example"] == 90
    assert (found["commonest sense"], found["senses left out"]) == (60, 2)
