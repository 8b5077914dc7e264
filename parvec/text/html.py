"""HTML and Markdown. Word and EPUB files are read as HTML too."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from parvec.text.documents import Document, Passage, ReadOptions
from parvec.text.files import Source
from parvec.text.gutenberg import RULE, book_alone
from parvec.text.hyphens import HYPHENS
from parvec.text.plain import field_passages

_BLOCKS = frozenset(
    """address article aside blockquote body button caption center dd details dialog div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu ol
    option p pre section summary table td textarea th tr ul""".split()
)
_MARKUP = "head, script, style, template, iframe, noembed, noframes, svg, annotation, rp"
_NOTES = "footnote footnotes endnote endnotes rearnote rearnotes noteref".split()
# How highlighters and the makers of manuals mark a <pre> as code. A bare one may well be verse.
_CODE = """:has(code), .code, .highlight, .highlight *, .codehilite *, .literal-block, .prettyprint,
    .programlisting, .screen, .synopsis, .sourceCode, .src, div.example > .example, .lisp,
    .example-preformatted, .smallexample, [class*=language-], [class*="brush:"]"""
# What is not running text, by the rule under which it is counted.
_LEFT_OUT = {
    RULE: ".pg-boilerplate",
    "navigation": "nav, [role=navigation]",
    "code": f"pre:is({_CODE})",
    "page furniture": r"span.pagenum, span[role=doc-pagebreak], span[epub\:type~=pagebreak]",
    "notes": ", ".join(
        [rf"[role=doc-{kind}], [epub\:type~={kind}]" for kind in _NOTES]
        + [".footnote, .footnotes, .footnote-ref, .fnanchor, sup.reference, rt"]
    ),
}
_DECLARED = re.compile(rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([-\w]+)""", re.I)
# XHTML may close any element in its first tag; as HTML, <title/> would swallow the whole page.
_SELF_CLOSED = re.compile(r"<(?!br\b)([A-Za-z][\w:]*)((?:\s[^<>]*)?)/>")
_BREAK = "\ufdd4"  # stands for <br> until a block is whole
_END = " \n"  # the empty line after a block
_WRAPPED_WORD = re.compile(rf"(?<=\w[{HYPHENS}])[ \t]*\n\s*(?=\w)")  # in the page's source
_BROKEN_WORD = re.compile(rf"(?<=\w[{HYPHENS}]) ?{_BREAK} ?(?=\w)")


def read_html(source: Source, options: ReadOptions) -> Iterator[Document]:
    page = parse(_decoded(source))
    title = page.css_first("head > title")
    metadata = {"title": " ".join(title.text().split()) if title else None}
    left_out = Counter[str]()
    yield Document(metadata, passages(blocks(page, left_out), options, left_out), left_out)


def read_markdown(source: Source, options: ReadOptions) -> Iterator[Document]:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin

    parser = MarkdownIt("commonmark", {"maxNesting": 200})
    parser.enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(footnote_plugin)
    state: dict[str, Any] = {}
    tokens = parser.parse("\n".join(line for _, line in source.lines()), state)
    left_out = Counter[str]()
    if tokens and tokens[0].type == "front_matter":
        left_out["front matter"] = len(tokens[0].content.split())
    page = parse(parser.renderer.render(tokens, parser.options, state))
    yield Document({}, passages(blocks(page, left_out), options, left_out), left_out)


def _decoded(source: Source) -> str:
    """The page's text, in the encoding that it declares unless the user names one."""
    with source.binary() as stream:
        head = stream.read(4_096)
    declared = None if head.startswith(b"\xef\xbb\xbf") else _DECLARED.search(head)
    with source.declaring(declared[1].decode() if declared else None).text() as stream:
        text = stream.read()
    if "\0" in text:
        raise source.not_text()
    return text.removeprefix("\ufeff")


def parse(html: str) -> Any:
    from selectolax.lexbor import LexborHTMLParser

    return LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", html))


def blocks(page: Any, left_out: Counter[str]) -> list[str]:
    """The running text of a page: a paragraph, heading, item or cell at a time."""
    for node in reversed(page.css(_MARKUP)):
        node.decompose()
    for rule, selector in _LEFT_OUT.items():
        for node in reversed(page.css(selector)):  # the inner ones first, so that none counts twice
            left_out[rule] += sum(len(block.split()) for block in _texts(node))
            node.decompose()
    return list(_texts(page.root)) if page.root else []


def _texts(root: Any) -> Iterator[str]:
    """Only preformatted text keeps its line feeds, and a word that a line's end breaks gets one."""
    parts: list[str] = []
    pending = [None, root]  # None stands for the edge of a block
    while pending:
        node = pending.pop()
        if node is None:
            yield from _paragraphs(" ".join("".join(parts).split()))
            parts.clear()
        elif node.is_text_node:
            parts.append(_WRAPPED_WORD.sub(_BREAK, node.text_content))
        elif node.tag == "br":
            parts.append(_BREAK)
        elif node.tag == "img":
            parts.append(_initial(node))
        elif node.is_element_node:
            edge = [None] if node.tag in _BLOCKS else []
            if node.tag == "pre":
                yield from _paragraphs(" ".join("".join(parts).split()))
                parts.clear()
                for line_break in node.css("br"):
                    line_break.replace_with("\n")
                yield from filter(str.strip, [node.text()])
            else:
                pending += [*edge, *reversed(list(node.iter(include_text=True))), *edge]


def _initial(image: Any) -> str:
    """A picture of a chapter's first letter is part of its word; other pictures part words."""
    described = image.attributes.get("alt") or ""
    return described if len(described) == 1 else " "


def _paragraphs(text: str) -> Iterator[str]:
    """One <br> is a space, as in verse; two in a row end a paragraph."""
    for paragraph in re.split(f"{_BREAK} ?{_BREAK}", text):
        paragraph = re.sub(f" ?{_BREAK} ?", " ", _BROKEN_WORD.sub("\n", paragraph)).strip()
        if paragraph:
            yield paragraph


def passages(
    texts: Iterable[str], options: ReadOptions, left_out: Counter[str]
) -> Iterator[Passage]:
    """The passages of blocks, each of which may have several lines."""
    spaced = (line for text in texts for line in [*(f"{t}\n" for t in text.split("\n")), _END])
    lines: list[str] = []
    for line in book_alone(spaced, left_out):
        lines.append(line)
        if line == _END:
            yield from field_passages("".join(lines), None, options, left_out)
            lines.clear()
    yield from field_passages("".join(lines), None, options, left_out)
