"""Word files."""

from collections import Counter
from collections.abc import Iterator

from parvec.errors import require
from parvec.text import html
from parvec.text.archives import checked_content
from parvec.text.documents import Document, ReadOptions
from parvec.text.files import Source

_NOTES = ", ".join(
    f"li[id^={kind}-], sup:has(> a[id^={kind}-ref-])" for kind in ("footnote", "endnote")
)


def read_word(source: Source, options: ReadOptions) -> Iterator[Document]:
    mammoth = require("mammoth", "documents", f"{source.name}: a Word file")
    content = checked_content(source)
    try:
        converted = mammoth.convert_to_html(
            content,
            convert_image=lambda _: [],
            include_embedded_style_map=False,
            style_map="br[type='page'] => br\nbr[type='column'] => br",
        )
    except Exception as error:  # it has no error class of its own
        raise source.error(
            f"this is not a Word file that can be read ({error})",
            hint="save it again as .docx, without a password",
        ) from error
    page, left_out = html.parse(source, converted.value), Counter[str]()
    for note in page.css(_NOTES):
        note.attrs["role"] = "doc-footnote"
    yield Document({}, html.passages(html.blocks(page, left_out), options, left_out), left_out)
