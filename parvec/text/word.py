"""Word files."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from xml.etree import ElementTree

from parvec.progress import log
from parvec.text import html
from parvec.text.archives import checked_content
from parvec.text.documents import Document, ReadOptions
from parvec.text.files import Source

_NOTES = ", ".join(
    f"li[id^={kind}-], sup:has(> a[id^={kind}-ref-])" for kind in ("footnote", "endnote")
)
_BODY = re.compile(r"word/document\d*\.xml")
# mammoth passes over these elements with all that they hold, so each becomes one that it reads.
_RENAMED = {
    rb"w:(?:fldSimple|dir|bdo|ruby|rubyBase)|v:(?:oval|polyline)": b"w:smartTag",
    rb"w:cr": b"w:br",
    rb"w:ptab": b"w:tab",
}
# What mammoth leaves out: the rule under which it is counted, its parts and its elements.
_LEFT_OUT = [
    ("page furniture", re.compile(r"word/(header|footer)\d*\.xml"), "p"),
    ("notes", re.compile(r"word/comments\.xml"), "p"),
    ("notes", _BODY, "rt"),
    ("rejected readings", _BODY, "del"),
    ("formulas", _BODY, "oMath"),
    ("diagrams", re.compile(r"word/(diagrams/data|charts/chart)\d*\.xml"), "p"),
]


def read_word(source: Source, options: ReadOptions) -> Iterator[Document]:
    import mammoth

    content = checked_content(source)
    try:
        with zipfile.ZipFile(content) as file:
            left_out = _count_left_out(file)
            converted = mammoth.convert_to_html(
                _legible(file),
                convert_image=lambda _: [],
                include_embedded_style_map=False,
                style_map="br[type='page'] => br\nbr[type='column'] => br",
            )
    except Exception as error:  # it has no error class of its own
        raise source.error(
            f"this is not a Word file that can be read ({error})",
            hint="save it again as .docx, without a password",
        ) from error
    if any("w:altChunk" in message.message for message in converted.messages):
        log.warning(
            "%s: did not read a file that is embedded in it; saving it again in Word merges the two",
            source.name,
        )
    page = html.parse(converted.value)
    for note in page.css(_NOTES):
        note.attrs["role"] = "doc-footnote"
    yield Document({}, html.passages(html.blocks(page, left_out), options, left_out), left_out)


def _legible(file: zipfile.ZipFile) -> io.BytesIO:
    """The file without its pictures, and with all running text in elements that mammoth knows."""
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as legible:
        for name in dict.fromkeys(file.namelist()):
            part = b"" if name.startswith("word/media/") else file.read(name)
            if _BODY.fullmatch(name):
                for old, new in _RENAMED.items():
                    part = re.sub(rb"(</?)(?:%b)(?=[\s/>])" % old, rb"\1" + new, part)
            legible.writestr(name, part)
    return copy


def _count_left_out(file: zipfile.ZipFile) -> Counter[str]:
    counts = Counter[str]()
    for name in file.namelist():
        if rules := [(rule, tag) for rule, parts, tag in _LEFT_OUT if parts.fullmatch(name)]:
            root = ElementTree.fromstring(file.read(name))
            for rule, tag in rules:
                counts[rule] += sum(map(_words_in, root.iterfind(f".//{{*}}{tag}")))
    return +counts


def _words_in(element: ElementTree.Element) -> int:
    runs = (run for run in element.iter() if run.tag.endswith(("}t", "}delText")))
    return len("".join(run.text or "" for run in runs).split())
