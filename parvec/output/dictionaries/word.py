"""A Word document, in which every part of an entry has a named style."""

from pathlib import Path
from typing import Any

from parvec.output.dictionaries.entries import (
    Dictionary,
    Row,
    collocations_of,
    dictionary_of,
    frequency_of,
    percent,
    pos_of,
)
from parvec.output.rows import Rows

# Each paragraph's style: the one that it is based on, its indent and the space above it in points.
_PARAGRAPHS = {
    "Headword": ("Heading 1", 0, 18),
    "Sense": ("Normal", 0, 8),
    "Example": ("Normal", 18, 0),
    "Evidence": ("Normal", 18, 0),
    "About": ("Normal", 0, 0),
}
_CHARACTERS: dict[str, dict[str, bool]] = {
    "Sense Number": {"bold": True},
    "Part of Speech": {"italic": True},
    "Sense Name": {"bold": True},
    "Gloss": {},
    "Keyword": {"bold": True},
    "Source": {"italic": False, "small_caps": True},
    "Label": {"bold": True},
}
_LONGEST_TITLE = 255


def write_word(rows: Rows, path: Path) -> None:
    import docx

    dictionary, document = dictionary_of(rows), docx.Document()
    _define_styles(document.styles)
    properties = document.core_properties
    properties.title, properties.language = dictionary.title[:_LONGEST_TITLE], dictionary.language
    properties.author = properties.comments = ""
    writer = _Writer(document)
    if len(dictionary.entries) != 1:
        document.add_paragraph(dictionary.title, "Title")
    for entry in dictionary.entries:
        writer.add("Headword", (entry.headword, None))
        for sense in entry.senses:
            _sense(writer, sense, dictionary)
    document.add_paragraph("About the evidence", "Heading 2")
    for name, fact in dictionary.about.items():
        writer.add("About", (name, "Label"), (" ", None), (fact, None))
    document.save(str(path))


class _Writer:
    """python-docx searches the whole document for each paragraph and style, unless it is spared that."""

    def __init__(self, document: Any) -> None:
        self._document = document
        self._ids = {name: document.styles[name].style_id for name in (*_PARAGRAPHS, *_CHARACTERS)}

    def add(self, style: str, *runs: tuple[str, str | None]) -> None:
        paragraph = self._document.add_paragraph()
        paragraph._p.style = self._ids[style]
        for text, own in runs:
            paragraph.add_run(text)._r.style = self._ids.get(own or "")


def _define_styles(styles: Any) -> None:
    from docx.enum.style import WD_STYLE_TYPE
    from docx.shared import Pt

    for name, (base, indent, above) in _PARAGRAPHS.items():
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, shape = styles[base], style.paragraph_format
        shape.left_indent, shape.space_before, shape.space_after = Pt(indent), Pt(above), Pt(2)
    styles["Example"].font.italic = True
    styles["Evidence"].font.size = styles["About"].font.size = Pt(9)
    for name, looks in _CHARACTERS.items():
        font = styles.add_style(name, WD_STYLE_TYPE.CHARACTER).font
        for look, value in looks.items():
            setattr(font, look, value)


def _sense(writer: _Writer, sense: Row, dictionary: Dictionary) -> None:
    space = " ", None
    parts = (
        (pos_of(sense), "Part of Speech"),
        (sense["name"], "Sense Name"),
        (sense["gloss"], "Gloss"),
    )
    heading = (run for text, style in parts if text for run in (space, (text, style)))
    writer.add("Sense", (str(sense["sense"]), "Sense Number"), *heading)
    for example in sense["examples"]:
        quoted = (example["before"], None), (example["target"], "Keyword"), (example["after"], None)
        cited = [space, (example["source"], "Source")] if example["source"] else []
        writer.add("Example", *quoted, *cited)
    course = (point for point in sense["course"] if point["share"] is not None)
    evidence = {
        "Share": frequency_of(sense),
        "Course": "; ".join(
            f"{dictionary.period(p['bucket'])}: {percent(p['share'])}" for p in course
        ),
        "Collocates": ", ".join(collocations_of(sense)),
        "Substitutes": sense["words"],
    }
    for label, text in evidence.items():
        if text:
            writer.add("Evidence", (label, "Label"), space, (text, None))
