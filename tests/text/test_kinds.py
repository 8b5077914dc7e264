"""Every kind of file gives all of its running text, or is named with the cause."""

import csv
import errno
import gzip
import io
import json
import random
import tarfile
import textwrap
import zipfile
from datetime import date
from html import escape
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from parvec import ParvecError
from parvec.text import archives, json_files
from parvec.text.documents import ReadOptions
from parvec.text.files import Source
from parvec.text.readers import read_documents
from parvec.text.sources import find_sources, in_archive
from tests.text.test_readers import read, sentences


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return packed.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as file:
        for name, content in members.items():
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            file.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def workbook(**sheets):
    options = {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(packed := io.BytesIO(), options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return packed.getvalue()


def pdf(pages):
    import matplotlib
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with matplotlib.rc_context({"pdf.fonttype": 42}), PdfPages(packed := io.BytesIO()) as file:
        for lines in pages:
            figure = Figure(figsize=(8, 11))
            for number, line in enumerate(lines):
                figure.text(0.05, 0.95 - number / 50, line)
            file.savefig(figure)
    return packed.getvalue()


def epub(pages, more=None):
    numbers = range(len(pages))
    items = "".join(f'<item id="p{n}" href="page%20{n}.xhtml"/>' for n in reversed(numbers))
    spine = "".join(f'<itemref idref="p{n}"/>' for n in numbers)
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="in/book.opf"/></container>',
            "in/book.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
        }
        | {f"in/page {n}.xhtml": f"<html><head><title/></head>{pages[n]}</html>" for n in numbers}
        | (more or {})
    )


def as_wrapped(rng, texts):
    wrapped = (textwrap.fill(text, rng.randint(40, 44)) for text in texts)
    return "\n\n".join(wrapped).replace("a\n", "a-\n")


def as_table(delimiter):
    def write(rng, texts):
        writer = csv.writer(file := io.StringIO(), delimiter=delimiter)
        writer.writerow(["", "kind", "text"])
        for number, text in enumerate(texts):
            cell = text.replace(" ", rng.choice(" \n"), 1)
            writer.writerow([number, rng.choice(["text", "photo"]), cell])
        return file.getvalue()

    return write


def as_parquet(rng, texts):
    pl.DataFrame({"text": texts}).write_parquet(packed := io.BytesIO())
    return packed.getvalue()


def as_html(rng, texts):
    blocks = [
        "<p>{}",
        "<div>{}</div>",
        "<ul><li>{}</ul>",
        "<table><td>{}</table>",
        "<pre>{}</pre>",
        "{}<br><br>",
    ]
    inline = [
        "<b>{}</b>",
        "<a id='x'/>{}",
        "<!-- no -->{}",
        "<script>no</script>{}",
        "<my-tag>{}</my-tag>",
    ]

    def marked(text):
        cut = rng.randrange(len(text))
        return rng.choice(inline).format(escape(text[:cut])) + escape(text[cut:])

    return "".join(rng.choice(blocks).format(marked(text)) for text in texts)


def as_markdown(rng, texts):
    blocks = ["{}", "# {}", "> {}", "- {}", "1. {}", "[{}](no.html)", "| {} |\n|---|"]
    return "\n\n".join(rng.choice(blocks).format(text) for text in texts)


def as_word(rng, texts):
    import docx

    document = docx.Document()
    for text in texts:
        in_table = rng.random() < 0.2
        paragraph = (document.add_table(1, 1).cell(0, 0) if in_table else document).add_paragraph()
        cut = rng.randrange(len(text))
        paragraph.add_run(text[:cut]).bold = True
        paragraph.add_run(text[cut:])
    document.save(packed := io.BytesIO())
    return packed.getvalue()


def as_pdf(rng, texts):
    lines = as_wrapped(rng, texts).split("\n")
    starts = range(0, len(lines), 40)
    return pdf([["RUNNING HEAD", *lines[i : i + 40], str(i // 40 + 1)] for i in starts])


def as_files(texts):
    return {f"in/{number:03}.txt": text for number, text in reversed(list(enumerate(texts)))}


WRITERS = {
    "a.txt": (lambda rng, texts: "\n".join(texts), []),
    "wrapped.txt": (as_wrapped, []),
    "a.csv": (as_table(","), []),
    "a.tsv": (as_table("\t"), []),
    "raw.tsv": (lambda rng, texts: "n\ttext\n" + "".join(f"1\t{t}\n" for t in texts), []),
    "a.jsonl": (lambda rng, texts: "\n".join(json.dumps({"text": t}) for t in texts), []),
    "a.json": (lambda rng, texts: json.dumps([{"text": t} for t in texts], indent=1), []),
    "a.parquet": (as_parquet, []),
    "a.zip": (lambda rng, texts: zipped(as_files(texts)), []),
    "a.tar.gz": (lambda rng, texts: gzip.compress(tarred(as_files(texts))), []),
    "a.html": (as_html, []),
    "a.md": (as_markdown, []),
    "a.epub": (lambda rng, texts: epub([as_html(rng, [t]) for t in texts]), []),
    "a.docx": (as_word, ["mammoth", "docx"]),
    "a.pdf": (as_pdf, ["pypdfium2", "matplotlib"]),
    "a.xlsx": (
        lambda rng, texts: workbook(a=[["text"], *([t] for t in texts)]),
        ["python_calamine"],
    ),
}


def random_text(rng):
    def word():
        letters = "".join(rng.choices("aaeiostnéßжλTA", k=rng.randint(1, 9)))
        return rng.choice(["{}"] * 12 + ["{}.", "{},", '"{}', '{}"', "{}?", "{} &", "{}'s"]).format(
            letters
        )

    return " ".join(word() for _ in range(rng.randint(3, 30)))


def letters(texts):
    return "".join(filter(str.isalpha, "".join(texts)))


@pytest.mark.parametrize("name", WRITERS)
def test_every_letter_reaches_sentences(ingested, extra, monkeypatch, name):
    write, modules = WRITERS[name]
    for module in modules:
        extra(module)
    monkeypatch.setattr(json_files, "_PIECE", 50)
    rng = random.Random(name)
    texts = [random_text(rng) for _ in range(40)]
    assert letters(sentences(ingested(files={name: write(rng, texts)}))) == letters(texts)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", "kind,text\ntext,One.\nphoto,Two.\n", {}),
        ("a.csv", "Text;;\nn;kind;text\n1;a;One.\n2;text;Two.\n", {}),
        ("a.csv", '"first\nyear",text\n1,One.\n2,Two.\n', {}),
        ("a.csv", "\ufefftext\nOne.\nTwo.\n", {"encoding": "utf-8"}),
        ("a.csv", f"{'x' * 20_000},text\n1,One.\n2,Two.\n", {}),
        ("a.json", '{\n "text": "One."\n}\n[{"text": "Two."}]', {}),
        ("a.json", '["One.", "Two."]', {}),
    ],
    ids=range(7),
)
def test_headers(name, content, options):
    assert [texts for _, texts in read(name, content, **options)] == [["One."], ["Two."]]


def test_a_quote_does_not_swallow_rows_in_silence(caplog):
    content = 'n,text\n1,"One.\n2,Two.\n3,Three."\n'
    assert len(read("a.tsv", content.replace(",", "\t"))) == 3
    assert len(read("a.tsv", 'n\ttext\n1\t"One.\nTwo."\n')) == 1
    assert not caplog.text
    read("a.csv", content)
    assert "a.csv, line 2: a quote opens a cell" in caplog.text


def test_a_workbook(caplog):
    rows = [["My corpus"], [], ["Year", "Day", "Text"], [1900, date(1900, 5, 6), "One."]]
    assert read("a.xlsx", workbook(notes=[["By me"]], data=rows)) == [
        ({"year": 1900, "day": date(1900, 5, 6)}, ["One."])
    ]
    assert 'no column text: "notes"' in caplog.text


def test_numbers_that_a_workbook_stores_as_text():
    rows = [["year", "code", "text"], ["1900", "7", "1"], [1901, "007", "2"]]
    assert read("a.xlsx", workbook(a=rows)) == [
        ({"year": 1900, "code": "7"}, ["1"]),
        ({"year": 1901, "code": "007"}, ["2"]),
    ]


def binary_workbook(cut=None):
    """An .xlsb with one sheet of text and a chart sheet, whose part has no table of cells."""

    def record(kind, data=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + (
            bytes([len(data)]) + data
        )

    def wide(text):
        return len(text).to_bytes(4, "little") + text.encode("utf-16-le")

    def row(number, text):
        return record(0, bytes([number]) + bytes(16)) + record(6, bytes(8) + wide(text))

    parts = {"data": "worksheets/sheet1.bin", "chart": "chartsheets/sheet1.bin"}
    links = "".join(f'<Relationship Id="{name}" Target="{part}"/>' for name, part in parts.items())
    sheets = b"".join(record(156, bytes(8) + wide(name) + wide(name)) for name in parts)
    cells = record(145) + row(0, "text") + row(1, "One.") + record(146)
    return zipped(
        {
            "xl/_rels/workbook.bin.rels": f"<Relationships>{links}</Relationships>",
            "xl/workbook.bin": sheets + record(144) + record(157) + record(132),
            "xl/worksheets/sheet1.bin": (record(148, bytes(16)) + cells + record(130))[:cut],
            "xl/chartsheets/sheet1.bin": record(129) + record(130),
        }
    )


def test_a_chart_sheet_is_passed_over_and_a_cut_sheet_is_named():
    assert read("a.xlsb", binary_workbook()) == [({}, ["One."])]
    with pytest.raises(ParvecError, match=r"a\.xlsb: the workbook cannot be read"):
        read("a.xlsb", binary_workbook(cut=50))


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.zip", "a.parquet"])
def test_a_failed_read_names_the_file(ingested, monkeypatch, name):
    def fail(*args, **options):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr("parvec.text.files.xopen", fail)
    monkeypatch.setattr(zipfile, "ZipFile", fail)
    with pytest.raises(ParvecError, match=rf"^{name}: cannot be read \(Input/output error"):
        ingested(files={name: "One."})


def test_a_link_to_nothing_is_named(ingested, caplog):
    Path("in").mkdir()
    for name in ("a.html.gz", "b.zip", "c.txt"):
        Path("in", name).symlink_to("gone")
    with pytest.raises(ParvecError, match=r"c\.txt: cannot be read"):
        ingested("in")
    assert "a.html.gz: cannot be read" in caplog.text
    assert "b.zip: cannot be read" in caplog.text


def test_word_keeps_fields_and_counts_what_it_leaves_out(extra, caplog):
    docx = extra("docx")
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "A running head"
    run = "<w:r><w:t xml:space='preserve'>{}</w:t></w:r>".format
    paragraph = f"""<w:p {docx.oxml.ns.nsdecls("w", "m")}>{run("See ")}
        <w:fldSimple w:instr="REF a">{run("chapter two")}</w:fldSimple><w:r><w:cr/></w:r>
        <w:dir w:val="rtl">{run("שלום ")}</w:dir><w:ins>{run("new ")}</w:ins>
        <w:del><w:r><w:delText>old words</w:delText></w:r></w:del>
        <m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>
        <w:r><w:ruby><w:rt>{run("ねこ")}</w:rt><w:rubyBase>{run("猫")}</w:rubyBase></w:ruby></w:r></w:p>"""
    for xml in (paragraph, f"<w:altChunk {docx.oxml.ns.nsdecls('w')}/>"):
        document.element.body.insert(0, docx.oxml.parse_xml(xml))
    document.save("a.docx")
    (found,) = read_documents(Source.of("a.docx"), ReadOptions())
    assert [passage.text for passage in found.passages] == ["See chapter two שלום new 猫"]
    assert found.left_out == {
        "page furniture": 3,
        "rejected readings": 2,
        "formulas": 1,
        "notes": 1,
    }
    assert "a.docx: did not read a file that is embedded" in caplog.text


@pytest.mark.parametrize("name", ["a.md", "a.html"])
def test_markup_that_was_wrapped_within_words(ingested, name):
    db = ingested(files={name: "The govern-\nment paid for pre-\nand post-war government."})
    assert sentences(db) == ["The government paid for pre- and post-war government."]


def test_an_archive_with_its_own_table_of_metadata(ingested):
    Path("about.csv").write_bytes(table := b"file,author\na.txt,Smith\n")
    archive = zipped({"in/a.txt": "One.", "in/metadata.csv": table})
    db = ingested(files={"a.zip": archive}, metadata="about.csv")
    assert db.query("SELECT source, author FROM documents").rows() == [("a.zip/in/a.txt", "Smith")]


def test_html():
    page = """<meta charset="iso-8859-1"><title>A  page</title><nav>Home</nav><h1>Café</h1>
    <p>One “<i>t</i>wo”<sup class="reference">[1]</sup><br>three.<td>"""
    assert read("a.html", page.encode("cp1252")) == [
        ({"title": "A page"}, ["Café", "One “two” three."])
    ]


def test_preformatted_text_is_left_out_only_if_it_is_marked_as_code():
    Path("a.html").write_text("""<pre>A rose</pre><pre class="programlisting code">int a;</pre>
    <div class="highlight"><pre>b()</pre></div><div class="example"><pre class="example">c</pre>""")
    (found,) = read_documents(Source.of("a.html"), ReadOptions())
    assert [passage.text for passage in found.passages] == ["A rose"]
    assert found.left_out == {"code": 4}


def test_smart_art_is_counted(extra):
    extra("docx")
    Path("a.docx").write_bytes(as_word(random.Random(0), ["One."]))
    with zipfile.ZipFile("a.docx", "a") as file:
        for part in ("data1", "drawing1"):  # the second is a rendering of the first
            shape = "<d xmlns:a='a'><a:p><a:r><a:t>Top box</a:t></a:r></a:p></d>"
            file.writestr(f"word/diagrams/{part}.xml", shape)
    (found,) = read_documents(Source.of("a.docx"), ReadOptions())
    assert found.left_out == {"diagrams": 2}


def test_a_scan_is_named(extra, caplog):
    extra("matplotlib")
    assert read("a.pdf", pdf([[]])) == []
    assert read("b.pdf", pdf([["One."], []])) == [({}, ["One."])]
    assert "a.pdf: no page has a text layer" in caplog.text
    assert "b.pdf: no text on 1 page (2)" in caplog.text


def test_an_ingest_names_a_scan_once(extra, ingested, caplog):
    extra("matplotlib")
    ingested(files={"a.pdf": pdf([[]]), "b.txt": "One."})
    assert caplog.text.count("a.pdf") == 1


LOCK = {"META-INF/encryption.xml": '<e><CipherReference URI="in/page%200.xhtml"/></e>'}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"%PDF-1.7", "the PDF is damaged"),
        ("a.docx", zipped({"a": "b"}), "this is not a Word file"),
        ("a.xlsx", b"no", "the workbook cannot be read"),
        ("a.epub", zipped({"a": "b"}), "this is not an EPUB"),
        ("a.epub", epub(["One."], LOCK), "the book is locked"),
        ("a.json", '[{"text": "a"}\n{"text": "b"}]', "line 2: the JSON array lacks"),
        ("a.json", '[{"text": "a"},\n{"text": ', "line 2: the record is not valid JSON"),
    ],
    ids=range(7),
)
def test_broken_files(extra, name, content, message):
    for module in ("pypdfium2", "mammoth", "python_calamine"):
        extra(module)
    with pytest.raises(ParvecError, match=f"{name}[:,] {message}"):
        read(name, content)


def unpacked(name, content):
    Path(name).write_bytes(content)
    paths = (Path(f"copy{number}") for number in range(100))
    found = in_archive(find_sources([name], ReadOptions())[0], ReadOptions(), paths.__next__)
    return {source.name: source.path.read_text() for source in found}


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tar", tarred)])
def test_archives(name, pack, caplog, monkeypatch):
    members = {
        "../b.txt": "B",
        "./a.txt.gz": gzip.compress(b"A"),
        "__MACOSX/._a.txt": "",
        "c.zip": "C",
    }
    assert unpacked(name, pack(members)) == {f"{name}/a.txt.gz": "A", f"{name}/b.txt": "B"}
    assert f"(.zip): {name}/c.zip" in caplog.text
    whole = pack({"a.txt": "A" * 512, "b.txt": "B"})
    for length in (100, 1024, 1100) if pack is tarred else (100,):
        with pytest.raises(ParvecError, match="damaged or cut off"):
            unpacked(name, whole[:length])
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED", 1_000)
    for members in ({"a.txt": "a" * 3_000_000}, {"a.txt.gz": gzip.compress(b"a" * 3_000_000)}):
        with pytest.raises(ParvecError, match="unpacks to over"):
            unpacked(name, (bytes if pack is zipped else gzip.compress)(pack(members)))


def test_a_folder_names_what_it_cannot_read(ingested, caplog):
    Path("in").mkdir()
    for name in ("a.txt", "b.pdf", "c.zip", "README.md"):
        Path("in", name).write_text(f"This is {name}")
    assert sentences(ingested("in")) == ["This is a.txt"]
    for name in ("b.pdf", "c.zip", "README.md"):
        assert caplog.text.count(name) == 1


def test_xml_that_is_not_tei_is_skipped_in_a_folder(ingested, caplog):
    Path("in").mkdir()
    files = {"a.xml": "<mets/>", "b.xml": "<TEI><p>One.</p></TEI>", "c.xml": "<rss>&nbsp;</rss>"}
    for name, content in files.items():
        Path("in", name).write_text(content)
    assert sentences(ingested("in")) == ["One."]
    assert "a.xml: the XML is not TEI: its root is <mets>; convert it" in caplog.text
    assert "c.xml: the XML is not TEI" in caplog.text
    Path("in/d.xml").write_text("<TEI><p>Cut")
    with pytest.raises(ParvecError, match=r"d\.xml, line 1: the XML is broken"):
        ingested("in")


def test_hints_in_a_folder(ingested):
    with pytest.raises(ParvecError, match=r"every file.*parvec ingest b.txt --encoding cp1252"):
        ingested(files={"a.txt": "Café.", "b.txt": "Thé.".encode("cp1252")})
    with pytest.raises(ParvecError, match="--metadata"):
        read("about.csv", "file,author\na.txt,Smith\n")


def test_wildcards():
    Path("in [1]/deep").mkdir(parents=True)
    for name in ("b.txt", "a.txt", "c.csv", "deep/d.txt"):
        Path("in [1]", name).touch()

    def names(pattern):
        return [source.path.name for source in find_sources([pattern], ReadOptions())]

    assert names("in [1]/*.txt") == ["a.txt", "b.txt"]
    assert names("**/?.txt") == ["a.txt", "b.txt", "d.txt"]
    with pytest.raises(ParvecError, match="no such file"):
        names("*.pdf")
