"""HTML and Markdown. Word and EPUB files are read as HTML too."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from parvec.text import note_marks, styles
from parvec.text.documents import Document, Passage, ReadOptions
from parvec.text.files import Source
from parvec.text.furniture import furniture
from parvec.text.gutenberg import RULE, book_alone
from parvec.text.hyphens import HYPHENS
from parvec.text.letters import UNSPACED
from parvec.text.plain import field_passages

_BLOCKS = frozenset(
    """address article aside blockquote body button caption center dd details dialog div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu ol
    option p pre section summary table td textarea th tr ul""".split()
)
_MARKUP = "head, script, style, template, iframe, noembed, noframes, datalist, svg, annotation, rp"
_HIDDEN = """[hidden]:not([hidden=until-found]), dialog:not([open]),
    .sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text"""
_MOST_HIDDEN = 0.5  # of a page's text; what holds more is shown by a script
_SHORT = 500  # characters
_GLUED = re.compile(r"[^\W\d_A-Z]{3}[.,;:!?”’\"')]*$")
_LINE_NUMBERS = re.compile(r"(?i)(l|line|vers|verse|par|para|page)[-_]?(num|nr|no\b)|\b(ln|vn)\b")
_NOTES = "footnote footnotes endnote endnotes rearnote rearnotes noteref".split()
# How highlighters and the makers of manuals mark a <pre> as code. A bare one may well be verse.
_CODE = """:has(code), .code, .highlight, .highlight *, .codehilite *, .literal-block, .prettyprint,
    .programlisting, .screen, .synopsis, .sourceCode, .src, div.example > .example, .lisp,
    .example-preformatted, .smallexample, [class*=language-], [class*="brush:"]"""
# What is not running text, by the rule under which it is counted.
_LEFT_OUT = {
    RULE: ".pg-boilerplate",
    "code": f"pre:is({_CODE})",
    "page furniture": r"span.pagenum, span[role=doc-pagebreak], span[epub\:type~=pagebreak]",
    "notes": ", ".join(
        [rf"[role=doc-{kind}], [epub\:type~={kind}]" for kind in _NOTES]
        + [
            ".footnote, .footnotes, .footnote-ref, .fnanchor, sup.reference, rt",
            ".mw-references-wrap, ol.references, .MsoFootnoteReference, .MsoFootnoteText",
            ".MsoEndnoteReference, .MsoEndnoteText, .sdfootnoteanc, .sdendnoteanc",
            "div[id^=sdfootnote], div[id^=sdendnote]",
        ]
    ),
}
_DECLARED = re.compile(rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([-\w]+)""", re.I)
# XHTML may close any element in its first tag; as HTML, <title/> would swallow the whole page.
_SELF_CLOSED = re.compile(r"<(?!br\b)([A-Za-z][\w:]*)((?:\s[^<>]*)?)/>")
_BREAK = "\ufdd4"  # stands for <br> until a block is whole
_OPEN, _CLOSE = "\ufdd5", "\ufdd6"  # stand around raised text until then
_RAISED = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_END = " \n"  # the empty line after a block
_WRAPPED_WORD = re.compile(rf"(?<=\w[{HYPHENS}])[ \t]*\n\s*(?=\w)")  # in the page's source
_WRAPPED_UNSPACED = re.compile(rf"(?<={UNSPACED})[ \t]*\n\s*(?={UNSPACED})")
_BROKEN_WORD = re.compile(rf"(?<=\w[{HYPHENS}]) ?{_BREAK} ?(?=\w)")


def read_html(source: Source, options: ReadOptions) -> Iterator[Document]:
    page = parse(_decoded(source))
    title = page.css_first("head > title")
    metadata = {"title": " ".join(title.text().split()) if title else None}
    left_out = Counter[str]()
    texts = blocks(page, left_out, is_of_a_site=True)
    yield Document(metadata, passages(texts, options, left_out), left_out)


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
    """The page's text, in the encoding that it declares unless the user names one.

    A page that a program saved as UTF-8 still declares the encoding in which it was served.
    """
    with source.binary() as stream:
        content = stream.read()
    is_utf8 = not content.isascii() and content.decode(errors="ignore").encode() == content
    declared = None if is_utf8 else _DECLARED.search(content[:4_096])
    with source.declaring(declared[1].decode() if declared else None).text() as stream:
        text = stream.read()
    if "\0" in text:
        raise source.not_text()
    return text.removeprefix("\ufeff")


def parse(html: str) -> Any:
    from selectolax.lexbor import LexborHTMLParser

    closed = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    # The parser would move the text of a <noscript> from the head into the body.
    return LexborHTMLParser(re.sub(r"(?i)(</?)noscript\b", r"\1template", closed))


def blocks(
    page: Any, left_out: Counter[str], rules: Iterable[styles.Rule] = (), is_of_a_site: bool = False
) -> list[str]:
    """The running text of a page: a paragraph, heading, item or cell at a time.

    `rules` are those of the style sheets that it links to.
    """

    def leave_out(rule: str, nodes: Iterable[Any]) -> None:
        for node in nodes:
            if _is_in_page(node):
                left_out[rule] += sum(len(block.split()) for block in _texts(node, Counter()))
                # Unlike `decompose`, this keeps the elements within it safe to look at.
                node.replace_with(" " if node.tag in _BLOCKS else "")

    styled = list(styles.styled(page, rules))
    for node in page.css(_MARKUP):
        node.decompose(recursive=False)
    leave_out("hidden text", _hidden(page, styled))
    for rule, selector in _LEFT_OUT.items():
        leave_out(rule, page.css(selector))
    leave_out("navigation", furniture(page) if is_of_a_site else page.css("nav, [role=navigation]"))
    raised = {node.mem_id for node in _set_apart(page, styled)}
    return list(_texts(page.root, left_out, raised)) if page.root else []


def _is_in_page(node: Any) -> bool:
    while node is not None and node.tag != "html":
        node = node.parent
    return node is not None


def _hidden(page: Any, styled: list[tuple[Any, styles.Style]]) -> list[Any]:
    unseen = [
        node
        for node, style in styled
        if style.get("display") == "none" or style.get("visibility") in ("hidden", "collapse")
    ]
    if not (nodes := [*page.css(_HIDDEN), *unseen]):
        return []
    most = max(_MOST_HIDDEN * len(page.root.text(strip=True)), _SHORT)
    return [
        node
        for node in nodes
        if node.tag not in ("html", "body") and len(node.text(strip=True)) <= most
    ]


def _set_apart(page: Any, styled: list[tuple[Any, styles.Style]]) -> Iterator[Any]:
    """The elements that may be a note's mark or a line's number, whatever their tag."""
    for node, style in styled:
        is_aside = style.get("float", "none") != "none" or style.get("position") == "absolute"
        is_raised = style.get("vertical-align") in ("super", "top", "text-top")
        if (is_raised or is_aside) and note_marks.is_mark(node.text()):
            yield node
    for node in page.css("span[class], small[class], a[href*='#']"):
        before = node.prev.text_content if node.prev and node.prev.is_text_node else ""
        if not note_marks.is_mark(node.text()):
            continue
        # In "Table <a>3</a>" and "B<span>52</span>" the number is part of the text.
        if _GLUED.search(before) or _LINE_NUMBERS.search(node.attributes.get("class") or ""):
            yield node


def _texts(root: Any, left_out: Counter[str], raised: Collection[int] = ()) -> Iterator[str]:
    """Only preformatted text keeps its line feeds, and a word that a line's end breaks gets one."""
    parts: list[str] = []

    def block() -> Iterator[str]:
        text = " ".join(_without_marks("".join(parts), left_out).split())
        parts.clear()
        return _paragraphs(text)

    pending, depth = [None, root], 0  # None stands for the edge of a block
    while pending:
        node = pending.pop()
        if node is None:
            yield from block()
        elif isinstance(node, str):  # of raised text within raised text, only the outer edges
            depth += 1 if node == _OPEN else -1
            parts.append(node if depth == (node == _OPEN) else "")
        elif node.is_text_node:
            parts.append(_WRAPPED_WORD.sub(_BREAK, _WRAPPED_UNSPACED.sub("", node.text_content)))
        elif node.tag == "br":
            parts.append(_BREAK)
        elif node.tag == "img":
            parts.append(_initial(node))
        elif node.tag == "pre":
            yield from block()
            for line_break in node.css("br"):
                line_break.replace_with("\n")
            yield from filter(str.strip, [node.text()])
        elif node.is_element_node:
            inner = list(node.iter(include_text=True))
            if node.tag in _BLOCKS:
                inner = [None, *inner, None]
            elif node.tag == "sup" or node.mem_id in raised:
                inner = [_OPEN, *inner, _CLOSE]
            pending += reversed(inner)


def _without_marks(text: str, left_out: Counter[str]) -> str:
    def kept(found: re.Match[str]) -> str:
        whole, near = found.string, note_marks.NEAR
        before = _RAISED.sub("", whole[max(found.start() - near, 0) : found.start()])
        rest = note_marks.as_text(found[1], before, whole[found.end() : found.end() + near])
        if found[1].strip() and not rest.strip():
            left_out["notes"] += 1
        return rest

    text, typed = note_marks.without_typed_marks(text)
    if typed:
        left_out["notes"] += typed
    text = _RAISED.sub(kept, text)
    return text.replace(_OPEN, "").replace(_CLOSE, "")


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
