"""Finds what a site puts around the text of a page: menus, lists of links, banners and footers."""

import re
from collections.abc import Iterator
from typing import Any

_LANDMARKS = """nav, select, button, body > header:has(nav, ul), footer:not(blockquote *),
    [role=navigation], [role=banner], [role=contentinfo], [role=complementary], [role=search],
    [role=menu], [role=menubar], [role=dialog], [role=alertdialog], [role=toolbar]"""
_MAIN = "main, [role=main]"
# What sites call such parts, in a class or an id.
_NAMED = re.compile(
    r"(?i)(?:^|[-_ ])(?:nav|navbar|navigation|navbox|menu|breadcrumbs?|sidebar|(?:site|print)?footer"
    r"|masthead|cookies?|consent|newsletter|share|sharing|social|related|advert|advertisement|ads"
    r"|dropdown|toolbar|pagination|skip|catlinks|editsection|noprint|languages|interlanguage)(?:$|[-_ ])"
)
_HOLDERS = "div, ul, ol, table, header, section, aside, form"
_FEWEST_LINKS = 3
_LINKED = 0.8  # of a list's letters, for it to be a menu
_LONGEST_LINK = 40  # letters, on average
_LONGEST_NAMED = 1_000  # unlinked letters; a longer part may be a chapter about cookies
_MOST = 0.5  # of a page's unlinked text: whatever holds more is the text, whatever its name


def furniture(page: Any) -> Iterator[Any]:
    """The elements to leave out. Each must be taken from the page before the next is sought."""
    if not page.body:
        return
    yield from _around_main(page)
    whole = unlinked_length(page.body)
    is_linked = len(page.css("a[href]:not([href^='#'])")) >= _FEWEST_LINKS
    named = filter(_is_named, page.css("body [class], body [id]") if is_linked else ())
    short = (node for node in named if unlinked_length(node) <= _LONGEST_NAMED)
    for node in [*page.css(_LANDMARKS), *short]:
        if node.tag in ("nav", "select") or unlinked_length(node) <= _MOST * whole:
            yield node
    for node in reversed(page.css(_HOLDERS)):
        if whole and _is_menu(node):
            yield node


def unlinked_length(node: Any) -> int:
    return _length(node) - sum(map(_length, node.css("a[href]")))


def _length(node: Any) -> int:
    return len(node.text(strip=True))


def _around_main(page: Any) -> Iterator[Any]:
    """A page that marks its main content has said what is not."""
    marked = page.css(_MAIN)
    if not marked or len(marked[0].css(_MAIN)) < len(marked):  # it has several, side by side
        return
    if unlinked_length(node := marked[0]) < 0.2 * unlinked_length(page.body):
        return
    while node.tag not in ("body", "html"):
        yield from [
            other for other in node.parent.iter(include_text=True) if other.mem_id != node.mem_id
        ]
        node = node.parent


def _is_named(node: Any) -> bool:
    """A heading or a section may have its own words as its id, as in "social-life"."""
    if node.tag not in ("div", "ul", "ol", "table", "aside", "span", "a", "form", "header", "li"):
        return False
    attributes = node.attributes
    classes, name = attributes.get("class") or "", attributes.get("id") or ""
    is_section = "section" in classes.split() or "headline" in classes
    return _NAMED.search(classes if is_section else f"{classes} {name}") is not None


def _is_menu(node: Any) -> bool:
    links = [length for length in map(_length, node.css("a[href]")) if length]
    return len(links) >= _FEWEST_LINKS and _LINKED * _length(node) <= sum(
        links
    ) <= _LONGEST_LINK * len(links)
