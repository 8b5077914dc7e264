"""Dictionaries out, each read by another program, and in again."""

import csv
import json
import os
import shutil
from pathlib import Path

import docx
import jsonschema
import openpyxl
import pytest
from lxml import etree

import parvec
from parvec import ParvecError

NAME, GLOSS = "=1+1", '<b>&amp; "]]>" \x07'
KINDS = ("xml", "json", "xlsx", "csv", "docx", "html")
TEI = {None: "http://www.tei-c.org/ns/1.0"}
SENSES = "SELECT headword, sense_id, name, gloss, pos FROM inventory WHERE NOT excluded AND sense_id IN ?"


@pytest.fixture(scope="module")
def written(defined, tmp_path_factory):
    """The folder of files, and the senses that they have."""
    folder = tmp_path_factory.mktemp("written")
    with parvec.connect(shutil.copytree(defined, folder / "store")) as db:
        db.query('LABEL coach SENSE "trainer" AS ? GLOSS ?', [NAME, GLOSS])
        db.query('EDIT coach SENSE "teach" POSITION 2; SENSES "national interest"')
        for kind in KINDS:
            db.export("dictionary", folder / f"all.{kind}", show="president, year")
        for kind in ("xlsx", "docx", "html", "xml"):
            db.query(f"ENTRY coach WHERE year > 1800 INTO '{folder}/coach.{kind}'")
        ids = db.query("FROM inventory")["sense_id"].to_list()
        return folder, db.query(SENSES, [ids])


def makers(variable):
    """Their licences keep the schemas out of this repository, and no registry has them."""
    if variable not in os.environ:
        pytest.skip(f"needs the makers' files: set {variable}, as docs/dictionary.md says")
    return Path(os.environ[variable])


@pytest.mark.parametrize("kind", KINDS[:4])
def test_out_and_into_another_corpus_gives_the_same_senses(written, other_corpus, kind, caplog):
    folder, senses = written
    with parvec.connect(shutil.copytree(other_corpus, "other")) as db:
        db.dictionary(folder / f"all.{kind}")
        found = db.query(SENSES, [senses["sense_id"].to_list()])
    assert found.equals(senses.with_columns(senses["gloss"].str.replace("\x07", r"\x07")))
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_tei_has_each_part_in_its_element(written):
    root = etree.parse(written[0] / "all.xml").getroot()
    assert [o.text for o in root.iterfind(".//orth", TEI)] == [
        "Aardvark",
        "coach",
        "national interest",
    ]
    sense = root.find(".//entry[2]/sense[@n='3']", TEI)
    assert sense.findtext("usg[@type='hint']", None, TEI) == NAME
    assert sense.findtext("def", None, TEI).startswith(GLOSS[:-1])
    assert sense.findtext("cit/quote/ref", None, TEI) == "coach"
    assert sense.findtext("cit/bibl", None, TEI).split(", ")[0] in ("Lincoln", "Grant", "O'Neil")


def test_dmlex_marks_the_headword_and_declares_its_tags(written):
    resource = json.loads((written[0] / "all.json").read_text(encoding="utf-8"))
    coach = resource["entries"][1]
    assert (resource["langCode"], coach["partsOfSpeech"]) == ("en", ["noun", "verb"])
    assert {tag["tag"] for tag in resource["labelTags"]} == {"noun", "verb"}
    for example in (example for sense in coach["senses"] for example in sense["examples"]):
        (marker,) = example["headwordMarkers"]
        assert example["text"][marker["startIndex"] : marker["endIndex"]] in (
            "coach",
            "coaches",
            "coached",
        )


def test_tables_have_one_value_in_a_cell_and_no_formula(written):
    book = openpyxl.load_workbook(written[0] / "coach.xlsx")
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert not [c for c in cells if c.data_type == "f" or str(c.value).startswith(("[", "{"))]
    senses = book["Senses"]
    assert (senses["C4"].value, senses["F2"].number_format) == (NAME, "0.0%")
    assert senses.column_dimensions["E"].width > 30
    assert book["Examples"].max_row > 3 < book["Periods"].max_row
    about = dict(book["About"].values)
    assert (about["Title"], about["Filter"]) == ("coach", "year > 1800") and about["Model"]
    with (written[0] / "all.csv").open(encoding="utf-8-sig") as file:
        assert f"'{NAME}" in {row["name"] for row in csv.DictReader(file)}


def test_word_has_named_styles_and_states_its_evidence(written):
    document = docx.Document(written[0] / "coach.docx")
    assert document.core_properties.title == "coach"
    assert [p.style.name for p in document.paragraphs[:3]] == ["Headword", "Sense", "Example"]
    runs = {(run.style.name, run.text) for p in document.paragraphs for run in p.runs}
    assert {("Sense Name", NAME), ("Keyword", "coach"), ("Part of Speech", "verb")} <= runs
    facts = [p.text.split()[0] for p in document.paragraphs if p.style.name == "About"]
    assert facts == ["Corpus", "Model", "Filter", "Shares"]


def test_pages_are_titled_and_escaped(written):
    assert "<title>coach</title>" in (written[0] / "coach.html").read_text(encoding="utf-8")
    page = etree.parse(written[0] / "all.html", etree.HTMLParser())
    assert page.xpath("//header/h1/text()") == ["Aardvark", "coach", "national interest"]
    assert page.xpath("//bdi[@class='gloss']/text()")[3].startswith(GLOSS[:-1])


def test_only_entries_are_dictionaries(db):
    with pytest.raises(ParvecError, match=r"cannot be written as \.docx"):
        db.query("SENSES coach INTO 'a.docx'")
    with pytest.raises(ParvecError, match="a dictionary cannot be written as"):
        db.export("dictionary", "a.png")


def test_tei_is_valid_and_its_makers_samples_are_read(written, fresh):
    folder = makers("PARVEC_TEI_LEX0") / "Schemas/TEILex0"
    schema = etree.RelaxNG(etree.parse(folder / "out/TEILex0.rng"))
    for name in ("all.xml", "coach.xml"):
        schema.assertValid(etree.parse(written[0] / name))
    aid = fresh.dictionary(folder / "TEILex0.examples/examples.xml").filter(headword="aid")
    assert aid["gloss"][0].startswith("help, especially money") and {"NOUN", "VERB"} <= set(
        aid["pos"]
    )


def test_dmlex_is_valid_and_its_makers_samples_are_read(written, fresh):
    folder = makers("PARVEC_DMLEX") / "dmlex-v1.0/specification"
    schema = json.loads((folder / "schemas/JSON/dmlex_no-crosslingual.schema.json").read_bytes())
    jsonschema.validate(json.loads((written[0] / "all.json").read_bytes()), schema)
    for name in ("0.json", "0.xml"):
        rows = fresh.dictionary(folder / "examples/examples/source" / name)
        assert rows["headword", "pos"].rows() == [("abandon", "VERB")] * 2
        assert rows["gloss"][1] == "to stop supporting an idea"
