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
_DEEPEST_STYLE = 20
_Properties = dict[str, ElementTree.Element]
_Styles = dict[str | None, _Properties]


def read_word(source: Source, options: ReadOptions) -> Iterator[Document]:
    import mammoth

    content = checked_content(source)
    try:
        with zipfile.ZipFile(content) as file:
            left_out = _count_left_out(file)
            converted = mammoth.convert_to_html(
                _legible(file, left_out),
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


def _legible(file: zipfile.ZipFile, left_out: Counter[str]) -> io.BytesIO:
    """The file without its pictures, and with all running text in elements that mammoth knows."""
    styles = _styles(file)
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as legible:
        for name in dict.fromkeys(file.namelist()):
            part = b"" if name.startswith("word/media/") else file.read(name)
            if _BODY.fullmatch(name):
                for old, new in _RENAMED.items():
                    part = re.sub(rb"(</?)(?:%b)(?=[\s/>])" % old, rb"\1" + new, part)
                part = _as_shown(part, styles, left_out)
            legible.writestr(name, part)
    return copy


def _styles(file: zipfile.ZipFile) -> _Styles:
    """The properties that each style gives to runs, with those of the styles that it is based on."""
    if "word/styles.xml" not in file.namelist():
        return {}
    listed = ElementTree.fromstring(file.read("word/styles.xml")).iterfind("{*}style")
    by_name = {_attribute(style, "styleId"): style for style in listed}

    def properties(name: str | None, depth: int = 0) -> _Properties:
        if (style := by_name.get(name)) is None or depth > _DEEPEST_STYLE:
            return {}
        return properties(_attribute(style.find("{*}basedOn")), depth + 1) | _properties(style)

    return {name: found for name in by_name if (found := properties(name))}


def _properties(element: ElementTree.Element) -> _Properties:
    found = {name: element.find(f"{{*}}rPr/{{*}}{name}") for name in ("vanish", "vertAlign")}
    return {name: each for name, each in found.items() if each is not None}


def _attribute(element: ElementTree.Element | None, name: str = "val") -> str | None:
    attributes = () if element is None else element.items()
    return next((value for key, value in attributes if key.endswith(f"}}{name}")), None)


def _as_shown(body: bytes, styles: _Styles, left_out: Counter[str]) -> bytes:
    """mammoth shows hidden runs, and does not see that a style raises one."""
    if b"vanish" not in body and not any(f'"{name}"'.encode() in body for name in styles):
        return body
    root = ElementTree.fromstring(body)
    for paragraph in root.iterfind(".//{*}p"):
        usual = styles.get(_attribute(paragraph.find("{*}pPr/{*}pStyle")), {})
        for run in paragraph.findall(".//{*}r"):
            style = styles.get(_attribute(run.find("{*}rPr/{*}rStyle")), {})
            shown = usual | style | _properties(run)
            if "vanish" in shown and _attribute(shown["vanish"]) not in ("0", "false", "off"):
                left_out["hidden text"] += _words_in(run)
                run[:] = run.findall("{*}fldChar")  # a field must still end where it did
            elif "vertAlign" in style:
                run.findall("{*}rPr")[0].append(shown["vertAlign"])
    return bytes(ElementTree.tostring(root, "utf-8"))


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
