"""A file as people save it gives the same store as a clean one, or a message that names the cause."""

import bz2
import gzip
import io
import json
import logging
import lzma
import textwrap
import tracemalloc
import unicodedata
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from xopen import xopen

from parvec import ParvecError
from parvec.text.documents import ReadOptions
from parvec.text.files import Source
from parvec.text.readers import read_documents
from parvec.text.tables import read_word_list

PARAGRAPHS = [
    [
        "The café opened at noon, and Mr. Brown came in with his two tall daughters to wait for the coach.",
        "It was late.",
        "Nobody in the town could remember a day on which it had come at the hour that was painted on its door.",
    ],
    [
        "They drank their tea slowly and talked about the weather, the harvest and the price of a new roof.",
        "Then they left.",
    ],
]
SENTENCES = [sentence for paragraph in PARAGRAPHS for sentence in paragraph]
TEXT = "\n".join(map(" ".join, PARAGRAPHS)) + "\n"


def sentences(db):
    return db.query("SELECT text FROM sentences")["text"].to_list()


def read(name, content, **options):
    """The metadata and passages of a file's documents, without a store."""
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    source = Source.of(name, options.pop("encoding", None))
    return [
        (d.metadata, [p.text for p in d.passages])
        for d in read_documents(source, ReadOptions(**options))
    ]


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        (TEXT, "a paragraph a line"),
        ("\n".join(SENTENCES), "a sentence a line"),
        (
            "\n\n".join(textwrap.fill(" ".join(p), 60, initial_indent="  ") for p in PARAGRAPHS),
            "hard-wrapped",
        ),
        (unicodedata.normalize("NFD", TEXT), "a paragraph a line"),
    ],
    ids=["paragraphs", "sentences", "wrapped", "decomposed"],
)
def test_layouts_give_the_same_sentences(ingested, caplog, content, layout):
    with caplog.at_level(logging.INFO, "parvec"):
        db = ingested(files={"a.txt": content})
    assert sentences(db) == SENTENCES
    assert f"a.txt: read as {layout}" in caplog.text


def test_a_flag_overrides_the_layout():
    assert read("a.txt", "one\ntwo\n\nthree", layout="wrapped") == [({}, ["one two", "three"])]


def zstd(data):
    with xopen("packed.zst", "wb", threads=0) as file:
        file.write(data)
    return Path("packed.zst").read_bytes()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_marks_line_ends_and_archives(encoding, end):
    expected, data = read("clean.txt", TEXT), TEXT.replace("\n", end).encode(encoding)
    assert read("a.txt", data) == expected
    for suffix, pack in PACKERS.items():
        assert read(f"a.txt.{suffix}", pack(data)) == expected


def test_another_encoding_must_be_named():
    with pytest.raises(ParvecError, match=r"(?s)a\.txt: the text is not UTF-8.*--encoding"):
        read("a.txt", TEXT.encode("cp1252"))
    assert read("a.txt", TEXT.encode("cp1252"), encoding="cp1252") == read("b.txt", TEXT)


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_cut_off_archive(suffix):
    with pytest.raises(ParvecError, match=f"a.txt.{suffix}: the archive is damaged or cut off"):
        read(f"a.txt.{suffix}", PACKERS[suffix](TEXT.encode())[:-12])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'year,code,text\n1900,007,"One, ""two""."\n1901,12,Three.\n'),
        (
            "a.csv",
            'My corpus;;\n\n Year ;CODE;Text\n1900;007;"One, ""two""."\n;;\n1901;12;Three.\n',
        ),
        ("a.csv", 'sep=;\r\nyear;code;text;\r\n1900;007;One, "two".;\r\n1901;12;Three.;\r\n'),
        ("a.tsv", 'year\tcode\ttext\n1900\t007\t"One, ""two""."\n1901\t12\tThree.\n'),
        (
            "a.jsonl",
            '{"Year": 1900, "code": "007", "TEXT": "One, \\"two\\"."}\n\n'
            '{"year": 1901, "code": "12", "text": "Three."}',
        ),
    ],
)
def test_tables(name, content):
    assert read(name, content) == [
        ({"year": 1900, "code": "007"}, ['One, "two".']),
        ({"year": 1901, "code": "12"}, ["Three."]),
    ]


def test_tab_separated_text_may_open_a_quote_and_never_close_it():
    assert read("a.tsv", 'n\tbody\n1\t"Go on\n2\the said\n', text_column="Body") == [
        ({"n": 1}, ['"Go on']),
        ({"n": 2}, ["he said"]),
    ]


def test_numbers_as_spreadsheets_write_them(ingested, caplog):
    content = "n;price;day;text\n1;2,5;1/2/00;One.\n2;1,5E+03;3/4/00;Two.\nTotal;1502,5;;\n"
    db = ingested(files={"a.csv": content})
    assert db.query("SELECT n, price, day FROM documents").rows() == [
        (1, 2.5, "1/2/00"),
        (2, 1500, "3/4/00"),
    ]
    assert 'the field "day" is kept as text, as "1/2/00" does not show its century' in caplog.text


def test_metadata_keeps_every_value(ingested):
    records = [
        {
            "text": "One.",
            "n": 1,
            "mixed": 1,
            "real": 1,
            "day": "1900-01-02",
            "tags": ["a"],
            "source": "x",
            'o"dd/': True,
        },
        {
            "text": "Two.",
            "n": 2,
            "mixed": "c. 1900",
            "real": 2.5,
            "big": 2**70,
            "deep": {"a": 1},
            "tags": [],
        },
        {"text": None, "n": 3},
    ]
    db = ingested(files={"a.jsonl": "\n".join(map(json.dumps, records))})
    pl.DataFrame({"text": ["Three."], "n": ["3rd"], "day": [date(2000, 1, 1)]}).write_parquet(
        "b.parquet"
    )
    db.ingest("b.parquet", lazy=True)
    assert db.query("FROM documents").to_dict(as_series=False) == {
        "document_id": [0, 1, 2],
        "source": ["a.jsonl", "a.jsonl", "b.parquet"],
        "n": ["1", "2", "3rd"],
        "mixed": ["1", "c. 1900", None],
        "real": [1.0, 2.5, None],
        "day": [date(1900, 1, 2), None, date(2000, 1, 1)],
        "tags": [["a"], [], None],
        "meta_source": ["x", None, None],
        'o"dd/': [True, None, None],
        "big": [None, str(2**70), None],
        "deep": [None, '{"a":1}', None],
    }


CONLLU = """# newdoc id = d1
# text = I don't vote del rey.
1\tI\tI\tPRON\t_\t_\t0\t_\t_\t_
2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdo\tdo\tAUX\t_\t_\t0\t_\t_\t_
3\tn't\tnot\tPART\t_\t_\t0\t_\t_\t_
4\tvote\tvote\tVERB\t_\t_\t0\t_\t_\t_
4.1\tghost\t_\t_\t_\t_\t_\t_\t_\t_
5-6\tal\t_\t_\t_\t_\t_\t_\t_\t_
5\tde\tde\tADP\t_\t_\t0\t_\t_\t_
6\tel\tel\tDET\t_\t_\t0\t_\t_\t_
7\trey\trey\tNOUN\t_\t_\t0\t_\t_\tSpaceAfter=No
8\t.\t.\tPUNCT\t_\t_\t0\t_\t_\t_
""".replace("del rey", "al rey")


def written_tokens(db):
    return db.query(
        """SELECT target, text[char_start + 1 : char_end], lemma, pos
        FROM contexts JOIN sentences USING (sentence_id) ORDER BY context_id"""
    ).rows()


def test_conllu_keeps_its_tokens_and_queries_match_them(ingested):
    db = ingested(files={"a.conllu": CONLLU})
    assert sentences(db) == ["I don't vote al rey."]
    assert written_tokens(db)[1:6] == [
        ("do", "do", "do", "AUX"),
        ("n't", "n't", "not", "PART"),
        ("vote", "vote", "vote", "VERB"),
        ("de", "al", "de", "ADP"),
        ("el", "al", "el", "DET"),
    ]
    assert len(db.query("SUBSTITUTES FOR do IN 'I don''t vote.'"))
    assert db.query("CONTEXTS LEMMA not")["target"].to_list() == ["n't"]


def test_vertical_text(ingested):
    content = '<doc year="1900" by="A &amp; B">\n'
    content += "<s>\nMice\tNNS\tmouse\n<\tSYM\t<\n<g/>\n&lt;s&gt;\tSYM\t_\n</s>\n</doc>\n"
    db = ingested(files={"a.vrt": content})
    assert written_tokens(db) == [
        ("mice", "Mice", "mouse", "NNS"),
        ("<", "<", "<", "SYM"),
        ("<s>", "<s>", "<s>", "SYM"),
    ]
    assert db.query('SELECT year, "by" FROM documents').rows() == [(1900, "A & B")]
    assert "<s>" not in db.query("SUBSTITUTES IN 'mice __' TOP 100")["word"]
    assert db.query("VECTORIZE '<s>'")["contexts"].item() == 1


def test_tei():
    content = """<TEI><teiHeader><titleStmt><title>A <hi>Tale</hi></title><author>Anon</author></titleStmt>
    <sourceDesc><p>Ed. <date>1900</date>, first <date when="1865-07"/></p></sourceDesc></teiHeader>
    <text><body><p>One <hi>bi</hi>g<note>not this</note> <choice><sic>dgo</sic><corr>dog</corr></choice><lb/>ran.</p>
    <p><s><w lemma="go">went</w> <pc>.</pc></s></p></body></text></TEI>"""
    assert read("a.xml", content) == [
        ({"title": "A Tale", "author": "Anon", "year": 1865}, ["One big dog ran.", "went ."])
    ]


@pytest.mark.parametrize(
    ("name", "documents", "count", "field"),
    [
        ("en_ewt-ud-dev.conllu", 318, 2001, "id"),
        ("gum_news.vrt", 24, 765, "author"),
        ("ENG18652_Carroll.tei.xml", 1, None, "title"),
        ("wikinews.jsonl", None, None, "date"),
    ],
)
def test_real_samples(data, ingested, name, documents, count, field):
    db = ingested(data / "formats" / name)
    found = db.query(f"SELECT count({field}) FROM documents").item()
    assert found == (documents or len((data / "formats" / name).read_bytes().splitlines()))
    assert count in (None, len(sentences(db)))
    wrong = [row for row in written_tokens(db) if row[0] != row[1].lower() and row[1].isalpha()]
    assert len(wrong) < 5
    assert len(db.paraphrase("said", 'He said, "I don\'t know."')) == 10


LAUGHS = '<!DOCTYPE TEI [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]><TEI>&b;</TEI>'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"%PDF-1.7 text", "a.txt: this is a PDF"),
        ("a.txt", bytes(range(256)), "a.txt: .*binary"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "a.jsonl, line 2: the record is not valid JSON"),
        ("a.jsonl", '{"text": "\\ud800"}', "a.jsonl, line 1"),
        ("a.jsonl", "[" * 100_000, "a.jsonl, line 1"),
        ("a.jsonl", '{"body": "a"}', "(?s)line 1: no field.*--text-column"),
        ("a.csv", "n,text\n1,one, two\n", "a.csv, line 2: the row has 3 cells"),
        ("a.csv", 'n,text\n1,"one\n', "a.csv, line 2: a quoted cell is broken"),
        ("a.csv", "n,body\n1,one\n", "(?s)no header with the column text.*--text-column"),
        ("a.parquet", b"PAR1 and no more", "a.parquet: .*damaged"),
        ("a.conllu", "1\tword\n", "a.conllu, line 1: .*10 tab-separated"),
        ("a.vrt", "<s>\nword\n", "a.vrt, line 2: the file ends inside"),
        ("a.xml", "<TEI><text>\n<p>", "a.xml, line 2: the XML is broken"),
        ("a.xml", "<html/>", "not TEI"),
        ("a.xml", LAUGHS, "entity"),
        ("a.xml", '<!DOCTYPE TEI [<!ENTITY a SYSTEM "a.txt">]><TEI>&a;</TEI>', "entity"),
        ("a.xml", "<TEI>" + "<div>" * 300, "nested over 200"),
        ("a.txt", "Fine.\n" + "x" * 20_000, "a.txt, line 2: a token is over 10,000"),
        ("a.txt", "word " * 100_000, "a.txt, line 1: a sentence is over 100,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_named_and_the_store_is_as_it_was(db, store, name, content, message):
    before = sorted(store.rglob("*")), (store / "manifest.json").read_bytes()
    Path("good.txt").write_text("A new sentence.")
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(ParvecError, match=message):
        db.ingest(["good.txt", name])
    assert (sorted(store.rglob("*")), (store / "manifest.json").read_bytes()) == before


def test_a_file_with_no_line_break_is_read_in_bounded_memory():
    Path("long.txt").write_text("This is one of many sentences in it. " * 300_000)
    tracemalloc.start()
    passages = (p for d in read_documents(Source.of("long.txt"), ReadOptions()) for p in d.passages)
    full_stops = sum(passage.text.count("in it.") for passage in passages)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert full_stops == 300_000
    assert peak < 5_000_000


def test_a_folder_skips_and_counts_other_files(ingested, caplog):
    Path("in/deep").mkdir(parents=True)
    for name in ("b.txt", "deep/a.TXT", "c.odp", "d.png", ".hidden.txt"):
        Path("in", name).write_text(f"This is {name}")
    assert sentences(ingested("in")) == ["This is b.txt", "This is deep/a.TXT"]
    assert "skipped 2 files of other kinds (.odp, .png): in/c.odp, in/d.png" in caplog.text


def test_standard_input(ingested, monkeypatch):
    packed = gzip.compress(b'{"text": "Piped in.", "n": 1}\n')
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert ingested("-").query("SELECT source, n FROM documents").rows() == [("standard input", 1)]


def test_text_without_spaces_gets_a_warning(ingested, caplog):
    ingested(files={"a.txt": "今天天气很好我们去公园散步。他们正在图书馆里看书。"})
    assert "--tokenized" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("w.txt", "coach\nnational interest\n\nword\n"),
        ("w.txt", '\ufeff"coach"\r\n"national interest"\r\nword'),
        ("w.csv", "Word\ncoach\nnational interest\nword\n"),
        ("w.csv", "My words;\n\nn;Word\n1;coach\n2;national interest\n;\n3;word\n"),
        ("w.csv", "coach,\nnational interest,\nword,\n"),
    ],
)
def test_word_lists(name, content):
    Path(name).write_text(content, encoding="utf-8")
    assert read_word_list(Source.of(name)) == ["coach", "national interest", "word"]
