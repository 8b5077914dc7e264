"""What a page's style sheets and `style` attributes say of its elements."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import tinycss2

_WANTED = ("display", "visibility", "vertical-align", "float", "position")
_MOST_RULES = 2_000  # each is one pass over the page
Style = dict[str, str]
Rule = tuple[str, Style]  # a selector, and what it sets


def rules_of(sheet: str) -> list[Rule]:
    """Rules for some media only, such as print or a narrow screen, are passed over."""
    parsed = tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True)
    return [
        (tinycss2.serialize(rule.prelude).strip(), style)
        for rule in parsed
        if rule.type == "qualified-rule" and (style := _style(rule.content))
    ]


def styled(page: Any, linked: Iterable[Rule] = ()) -> Iterator[tuple[Any, Style]]:
    """The elements that have a style which matters. Of two rules, the later wins."""
    from selectolax.lexbor import SelectolaxError

    sheets = page.css("style:not([media]), style[media=all], style[media=screen]")
    own = [sheet.text() for sheet in sheets]
    nodes, styles = {}, defaultdict[int, Style](dict)
    for selector, style in [*linked, *rules_of("\n".join(own))][:_MOST_RULES]:
        with suppress(SelectolaxError):  # such as one for ::before
            for node in page.css(selector) if "::" not in selector else ():
                nodes[node.mem_id] = node
                styles[node.mem_id] |= style
    for node in page.css("[style]"):
        text = node.attributes["style"] or ""
        if any(name in text.lower() for name in _WANTED):
            nodes[node.mem_id] = node
            styles[node.mem_id] |= _style(text)
    return ((node, styles[key]) for key, node in nodes.items())


def _style(declarations: Any) -> Style:
    return {
        each.lower_name: tinycss2.serialize(each.value).strip().lower()
        for each in tinycss2.parse_blocks_contents(declarations)
        if each.type == "declaration" and each.lower_name in _WANTED
    }
