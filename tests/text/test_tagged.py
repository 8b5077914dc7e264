"""TEI, CoNLL-U and vertical files: each rule's right result, and that no letter is lost."""

import random
from collections import Counter
from pathlib import Path

import pytest

from parvec import ParvecError
from parvec.text.documents import ReadOptions
from parvec.text.files import Source
from parvec.text.readers import read_documents


def read(name, content, **options):
    Path(name).write_text(content, encoding="utf-8")
    found = read_documents(Source.of(name), ReadOptions(**options))
    return [(d.metadata, list(d.passages), d.left_out) for d in found]


def tokens(name, content, **options):
    return [
        (t.form, p.text[t.start : t.end], t.lemma, t.pos)
        for _, passages, _ in read(name, content, **options)
        for p in passages
        for t in p.tokens
    ]


def tei(body, header=""):
    return f"<TEI><teiHeader>{header}</teiHeader><text><body>{body}</body></text></TEI>"


def sentences(db):
    return db.query("SELECT text FROM sentences ORDER BY sentence_id")["text"].to_list()


@pytest.mark.parametrize(
    ("body", "texts"),
    [
        (
            '<p>har\n<lb break="no"/>vest har-<pb break="no"/><fw>2</fw>\n<lb/>vest</p>',
            ["harvest harvest"],
        ),
        (
            '<p>a har<pc>-</pc><cb break="no"/>vest, Anglo-<lb break="no"/>Saxon</p>',
            ["a harvest, Anglo-Saxon"],
        ),
        ("<p>har- <lb/> vest<lb/>time</p>", ["har-\nvest time"]),
        ("<lg><l>We went</l><l>home.</l></lg><div2>Later</div2>", ["We went home.", "Later"]),
        ("<p><choice> <orig>vn</orig> <reg>un</reg> </choice>do</p>", ["undo"]),
        (
            "<p><app><rdg>one</rdg><rdg>two</rdg></app> <app><rdg>a</rdg><lem>b</lem></app></p>",
            ["one b"],
        ),
        ("<u>well<vocal><desc>coughs</desc></vocal>yes</u>", ["well yes"]),
        (
            '<s><w join="right">Go</w>\n<pc>,</pc> <w>do</w><w>n\'t</w><w>stay</w></s>',
            ["Go, don't stay"],
        ),
        ("<p>It is <w>late</w>. We <w>go</w> now.</p>", ["It is late.", "We go now."]),
        ("<p><w>Go</w> <pc>!</pc> <pc>’</pc> <w>she</w> <w>said</w></p>", ["Go ! ’ she said"]),
        ('<p>the Au<lb type="hyphenInWord"/>thor</p>', ["the Author"]),
        ("<p><c>O</c>nce <num>3</num></p>", ["Once 3"]),
    ],
)
def test_running_text(body, texts):
    assert [p.text for p in read("a.xml", tei(body))[0][1]] == texts


def test_a_transcription_of_pages_is_the_text_if_there_is_no_other():
    pages = """<TEI><sourceDoc><surface><zone><line>A <del>bad</del> late</line><line>har-</line>
    </zone></surface><surface><line>vest.</line></surface></sourceDoc>{}</TEI>""".format
    ((_, passages, left_out),) = read("a.xml", pages("<text/>"))
    assert ([p.text for p in passages], left_out) == (
        ["A late har-\nvest."],
        {"rejected readings": 1},
    )
    ((_, passages, left_out),) = read("a.xml", pages("<text>A late harvest.</text>"))
    assert ([p.text for p in passages], left_out) == (["A late harvest."], {"rejected readings": 5})


def test_tei_tokens():
    body = """<s><w>du<w norm="de" lemma="de"/> <w norm="le" msd="UPosTag=DET|A=B"/></w>
    <w lemma="ran|run" pos="V">ran</w> <w lemma="harvest">har-<lb/>vest</w>
    <w part="I">to</w> <w part="F">day</w></s>"""
    assert tokens("a.xml", tei(body)) == [
        ("de", "du", "de", None),
        ("le", "du", None, "DET"),
        ("ran", "ran", "run", "V"),
        ("harvest", "harvest", "harvest", None),
        ("today", "today", None, None),
    ]


@pytest.mark.parametrize(
    ("source", "year"),
    [
        ('<bibl><author>B (<date>1790</date>)</author><date when="1830"/></bibl>', 1830),
        ('<bibl><date notBefore="1601" notAfter="1605"/></bibl>', 1601),
        ("<bibl><author>B</author><editor>C</editor><date>2001</date></bibl>", None),
        ('<bibl type="digitalSource"><date>2001</date></bibl>', None),
        ('<bibl><date>1990</date><date type="written" when="1700"/></bibl>', 1700),
    ],
)
def test_years(source, year):
    header = f"<sourceDesc>{source}</sourceDesc>"
    assert read("a.xml", tei("<p>x</p>", header))[0][0].get("year") == year


def test_header_fields():
    header = """<titleStmt><author><persName><forename>Bo</forename><surname>Ek</surname></persName>
    <idno>Q7</idno></author></titleStmt><textDesc><authorGender key="F"/></textDesc>
    <listEvent><event type="print" when="1702"/><event type="written" when="1699"/></listEvent>"""
    fields = read("a.xml", tei("<p>x</p>", header))[0][0]
    assert fields == {"author": "Bo Ek", "author_gender": "F", "year": 1699}


@pytest.mark.parametrize(
    ("author", "name"),
    [
        ("<name><forename>Bo</forename><surname>Ek</surname></name><email>b</email>", "Bo Ek"),
        ("<ref><name>Bo</name><name>Ek</name></ref><date>1800-1870</date>", "Bo Ek 1800-1870"),
        ("<name><nameLink>d'</nameLink><surname><hi>A</hi>rc</surname></name>", "d'Arc"),
    ],
)
def test_the_parts_of_a_name_are_spaced_at_any_depth(author, name):
    header = f"<titleStmt><author>{author}</author></titleStmt>"
    assert read("a.xml", tei("<p>x</p>", header))[0][0] == {"author": name}


@pytest.mark.parametrize(
    ("author", "date", "year"),
    [
        ("Ek, Bo, 1679?-1763.", "1704.", 1704),
        ("Ek, Bo, d. 1710.", "[1704]", 1704),
        ("Ek, Bo.", "MDCCIV. [1704?]", 1704),
        ("Ek, Bo.", "1604 [i.e. 1704]", 1704),
        ("Ek, Bo, fl. 1670-1680.", "1704.", 1704),
        ("Ek, Bo, active ca. 1670-1680.", "1704.", 1704),
        ("Ek, Bo, 1600-1680.", "1704.", None),
    ],
)
def test_the_year_of_an_early_printed_book(author, date, year):
    title = f"<titleStmt><author>{author}</author></titleStmt>"
    printing = "<publicationStmt><date>{}</date></publicationStmt>".format
    source = f"<sourceDesc><biblFull>{title}{printing(date)}</biblFull></sourceDesc>"
    header = title + printing(2006) + source
    assert read("a.xml", tei("<p>x</p>", header))[0][0].get("year") == year


def test_entities_of_a_dtd():
    start = '<!DOCTYPE TEI SYSTEM "tei.dtd">'
    assert read("a.xml", start + tei("<p>caf&eacute;</p>"))[0][1][0].text == "café"
    with pytest.raises(ParvecError, match='entity "mine" is not declared'):
        read("a.xml", start + tei("<p>&mine;</p>"))


def test_includes_are_read_once_and_only_inside_the_folder(ingested, caplog):
    Path("in").mkdir()
    Path("outside.xml").write_text(tei("<p>Outside.</p>"))
    Path("in/a.xml").write_text(tei('<p>First.</p><xi:include href="part%201.xml"/>'))
    Path("in/part 1.xml").write_text('<div>Second.<xi:include href="a.xml"/></div>')
    includes = '<xi:include href="a.xml"/><xi:include href="../outside.xml"/>'
    Path("in/root.xml").write_text(f"<teiCorpus>{includes}</teiCorpus>")
    assert sentences(ingested("in")) == ["First.", "Second."]
    assert "../outside.xml" in caplog.text


def test_conllu_plus_and_multiword_tokens():
    content = "# global.columns = ID FORM UPOS\n1-2\tdes\t_\n1\tde\tADP\n2\tles\tDET\n1\toui\t_\n"
    assert tokens("a.conllup", content) == [
        ("de", "des", None, "ADP"),
        ("les", "des", None, "DET"),
        ("oui", "oui", None, None),
    ]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("cats\tN\tcat-n\n", None),
        ("cats\tcat\tN\n", None),
        ("cats N cat\n", None),
        ("N\t1\tcats\tcat\n", ("pos", "n", "word", "lemma")),
        ("<!-- #vrt positional-attributes: pos word lemma/ -->\nN\tcats\t|cat|\n", None),
    ],
)
def test_vertical_columns(content, columns):
    assert tokens("a.vrt", content, columns=columns) == [("cats", "cats", "cat", "N")]


def test_vertical_structures():
    content = "<doc id=a year=1801>\n<text id='b'>\nzorp\tN\t<unknown>\n</text>\nup\n</doc>\n"
    assert [metadata for metadata, _, _ in read("a.vrt", content)] == [
        {"id": "b", "doc_id": "a", "year": 1801},
        {"id": "a", "year": 1801},
    ]
    assert tokens("a.vrt", content)[0] == ("zorp", "zorp", None, "N")


def word(rng):
    return "".join(rng.choices("abcdéñжλ", k=rng.randint(1, 6)))


WRAPPERS = "p l lg s w pc c num hi seg u div sp stage name unheardOf".split()
ASIDES = {
    "note": "notes",
    "del": "rejected readings",
    "desc": "descriptions",
    "fw": "page furniture",
}
BETWEEN = ["", " ", "\n", ". ", "<lb/>", '-<lb break="no"/>', "<pb/>", "<gap/>"]


def random_tei(rng, kept, left_out, depth=0):
    parts = []
    for _ in range(rng.randint(1, 4)):
        draw = rng.random()
        if draw < 0.45 and depth < 4:
            name = rng.choice(WRAPPERS)
            attribute = rng.choice(["", ' lemma="x"', ' join="right"', ' part="F"'])
            parts.append(
                f"<{name}{attribute}>{random_tei(rng, kept, left_out, depth + 1)}</{name}>"
            )
        elif draw < 0.55:
            name = rng.choice(list(ASIDES))
            left_out[ASIDES[name]] += 2
            parts.append(f"<{name}>not <hi>this</hi></{name}>")
        elif draw < 0.65:
            kept.append(word(rng))
            left_out["rejected readings"] += 1
            parts.append(f"<choice><sic>no</sic><corr>{kept[-1]}</corr></choice>")
        else:
            kept.append(word(rng))
            parts.append(kept[-1])
        parts.append(rng.choice(BETWEEN))
    return "".join(parts)


def as_bnc(rng, groups):
    units = (
        "".join(f"<mw><w hw='x'>{w}{rng.choice(['', ' '])}</w></mw>" for w in g) for g in groups
    )
    return f"<bncDoc><wtext>{''.join(f'<s>{unit}<c>.</c></s>' for unit in units)}</wtext></bncDoc>"


def as_conllu(rng, groups, width=10):
    lines = []
    for group in groups:
        index = 1
        for form in group:
            rows = [(index, form)]
            if len(form) > 1 and rng.random() < 0.3:
                rows = [(f"{index}-{index + 1}", form), (index, form[0]), (index + 1, word(rng))]
            index = rows[-1][0] + 1
            rows += [(f"{index - 1}.1", "ghost")] * (rng.random() < 0.1)
            lines += [f"{n}\t{cell}" + "\t_" * (width - 2) for n, cell in rows]
        lines += rng.choice([[""], [], ["", "# newdoc"]])
    return "\n".join(lines)


def as_plus(rng, groups):
    return "# global.columns = ID FORM MY:OWN\n" + as_conllu(rng, groups, width=3)


def as_vertical(rng, groups):
    tags = [
        "<s>",
        "</s>",
        "<g/>",
        "<doc n=1>",
        "</doc>",
        "<text>",
        "</text>",
        "<p>",
        "",
        "<x y='z'>",
    ]
    lines = [f"{form}\tN\tx\n{rng.choice(tags)}" for group in groups for form in group]
    return "\n".join([*lines, "</s>"])


def assert_every_letter_is_in_a_token(db, words):
    rows = db.query(
        """SELECT text, list([char_start, char_end]) FROM sentences JOIN contexts USING (sentence_id)
        GROUP BY sentence_id, text ORDER BY sentence_id"""
    ).rows()
    covered = (
        text[place]
        for text, spans in rows
        for place in sorted({place for span in spans for place in range(*span)})
    )
    assert "".join(filter(str.isalpha, covered)) == "".join(words)


def test_nothing_is_lost_from_tei(ingested):
    rng, kept, left_out = random.Random(1), [], Counter()
    texts = (
        tei(random_tei(rng, kept, left_out)).replace("<TEI>", f'<TEI id="{n}">') for n in range(400)
    )
    content = f"<teiCorpus>{''.join(texts)}</teiCorpus>"
    assert sum((counts for _, _, counts in read("a.xml", content)), Counter()) == left_out
    assert_every_letter_is_in_a_token(ingested("a.xml"), kept)


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.xml", as_bnc), ("a.conllu", as_conllu), ("a.conllup", as_plus), ("a.vrt", as_vertical)],
)
def test_nothing_is_lost_from_tagged_text(ingested, name, write):
    rng = random.Random(2)
    groups = [
        [word(rng) + word(rng) + word(rng) for _ in range(rng.randint(1, 8))] for _ in range(200)
    ]
    db = ingested(files={name: write(rng, groups)})
    assert_every_letter_is_in_a_token(db, [form for group in groups for form in group])
