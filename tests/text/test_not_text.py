"""What a page, a book or a film shows beside its running text, or does not show at all."""

import pytest

from parvec import ParvecError
from tests.text.test_kinds import epub
from tests.text.test_readers import read


def texts(name, content):
    ((_, found),) = read(name, content)
    return found


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("The harvest<sup>1</sup> failed.<sup>2, 3</sup>", "The harvest failed."),
        (
            "The harvest<sup><a href='#n'>[12]</a></sup>, in 1850<sup>4</sup>",
            "The harvest, in 1850",
        ),
        ("The harvest<a href='#n1'>1</a> in Table <a href='#t'>3</a>", "The harvest in Table 3"),
        ("The harvest<sup>a</sup> failed³ twice<sup>*</sup>", "The harvest failed twice"),
        ("It fell to us<sup>iv</sup> in May<sup>i</sup>", "It fell to us in May"),
        ("War<div id=sdfootnote1><p><a class=sdfootnotesym>1</a>See Holt.</div>", "War"),
        ("법률<sup>1)</sup>을 権利<sup>2</sup>とを", "법률을 権利とを"),
        ("<sup>12</sup>And he said.<sup>13</sup>Then", "And he said. Then"),
        ("<style>.c {vertical-align: super}</style>A war<i class=c>7</i>", "A war"),
        ("The gashouse<span class=q>190</span>", "The gashouse"),
        ("<span class=linenum>5</span> Of B<span class=q>52</span>s", "Of B52s"),
        (
            "10<sup>3</sup> m<sup>2</sup> of <sup>14</sup>C in CO<sub>2</sub>",
            "10³ m² of ¹⁴C in CO2",
        ),
        (
            "M<sup>me</sup> Roy, 1<sup>st</sup>, XIX<sup>e</sup>, Sr<sup>a</sup>",
            "Mme Roy, 1st, XIXe, Sra",
        ),
        ("In <span style='Display : none'>(1850) </span>March<b hidden>x</b>", "In March"),
        (
            "<style>.a {display: none} .b {display: inline}</style><i class=a>No</i><i class='a b'>Yes</i>",
            "Yes",
        ),
        ("<style>@media print {i {display: none}} body {display: none}</style><i>Yes</i>", "Yes"),
        ("<noscript>Turn on scripts.</noscript>Yes<select><option>English</select>", "Yes"),
        ("権利とを承\n認する", "権利とを承認する"),
    ],
)
def test_html(html, text):
    assert texts("a.html", html) == [text]


@pytest.mark.parametrize(
    ("declared", "saved", "text"),
    [
        ("iso-8859-1", "utf-8", "Die Tür"),
        ("iso-8859-1", "cp1252", "Die „Tür“"),
        ("gb2312", "utf-8", "朱镕基"),
        ("gb2312", "gbk", "朱镕基"),
        ("shift_jis", "cp932", "①の権利"),
        ("iso-2022-jp", "iso-2022-jp", "権利"),
    ],
)
def test_a_page_may_not_be_in_the_encoding_that_it_declares(declared, saved, text):
    assert texts("a.html", f"<meta charset={declared}><p>{text}".encode(saved)) == [text]


def test_a_books_own_style_sheet_counts():
    page = "<link rel='stylesheet' href='a.css'/><p>Sweet <b class='x'>no </b>Thames <i class='n'>10</i>"
    sheet = {"in/a.css": ".x {display: none} .n {float: right}"}
    assert texts("a.epub", epub([page], sheet)) == ["Sweet Thames"]


ARTICLE = "Ducks are smaller than swans, and are found in fresh water and in sea water. " * 3
LINKS = "".join(f"<li><a href='/{name}'>{name}</a>" for name in ("Deutsch", "Eesti", "Suomi"))


@pytest.mark.parametrize(
    "page",
    [
        "<div>Sign in</div><main><p>{}</main><div>All rights reserved.</div>",
        f"<ul>{LINKS}</ul><p>{{}}<footer>All rights reserved.</footer>",
        f"<div id=top-menu>Go to {LINKS}</div><p>{{}}<div class='cookie-bar'>We use cookies.</div>",
        f"<div class='with-sidebar'><p>{{}}</p><ul>{LINKS}</ul></div>",
        "<div id=cookies><p>{}</div>",
    ],
)
def test_a_saved_page_gives_its_article(page):
    assert texts("a.html", page.format(ARTICLE)) == [ARTICLE.strip()]


def test_word(extra):
    docx = extra("docx")
    document = docx.Document()
    for name, attribute in (("Secret", "hidden"), ("Mark", "superscript")):
        style = document.styles.add_style(name, docx.enum.style.WD_STYLE_TYPE.CHARACTER)
        setattr(style.font, attribute, True)
    paragraph = document.add_paragraph("The clerk")
    paragraph.add_run("1").font.superscript = True
    paragraph.add_run(" check this").font.hidden = True
    paragraph.add_run(" and this", "Secret")
    paragraph.add_run(" found", "Secret").font.hidden = False
    paragraph.add_run(" the key")
    paragraph.add_run("2", "Mark")
    document.save("b.docx")
    with open("b.docx", "rb") as file:
        assert texts("a.docx", file.read()) == ["The clerk found the key"]


SUBRIP = """1
00:00:01,000 --> 00:00:03,200
{\\an8}We left in
1984

2
00:00:03,300 --> 00:00:05,000
before <i>dawn</i>. [gulls cry]
3
00:00:05,100 --> 00:00:07,000
- No!
- PILOT: No!

4
00:00:07,000 --> 00:00:08,000
- No!
- PILOT: No!
"""
ROLLING = """WEBVTT

NOTE made by a program

00:00.000 --> 00:02.000 align:start
\x20
we<00:00:00.500><c> left</c>

00:02.000 --> 00:02.010
we left
\x20

third
00:02.010 --> 00:04.000
we left
<v Ann>Hull &amp;

00:04.000 --> 00:05.000
Hull &amp;
York

NOTE a pause

00:15.000 --> 00:16.000
at

00:16.000 --> 00:17.000
at dawn
"""


def test_subtitles():
    said = ["We left in 1984 before dawn.", *["No!"] * 4]
    assert texts("a.srt", SUBRIP) == texts("a.srt", SUBRIP.replace("\n", "\r\n\r\n")) == said
    assert texts("a.vtt", ROLLING) == texts("a", ROLLING) == ["we left Hull & York", "at dawn"]
    with pytest.raises(ParvecError, match="found no subtitles"):
        read("a.srt", "Only words.")


def test_automatic_captions_that_stay_on_the_screen_are_read_once():
    assert texts("a.vtt", ROLLING.replace("02.010", "02.400")) == texts("a.vtt", ROLLING)


def test_what_is_said_in_capitals_is_no_speakers_name():
    cue = "00:00:01,000 --> 00:00:02,000\n"
    captions = f"{cue}LISTEN TO ME: GO.\n>> PILOT: NO."
    assert texts("a.srt", captions) == ["LISTEN TO ME: GO.", "NO."]
    assert texts("a.srt", f"{cue}OK: go.\nPILOT: No.") == ["OK: go. No."]
