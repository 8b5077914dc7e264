"""Keeps users' text from steering a terminal, or breaking an SVG."""

import re

# Controls, the marks that turn the direction of the text around, and what XML cannot hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str, keep: str = "") -> str:
    """The text with its control characters, except those to `keep`, as escapes."""
    return _UNSAFE.sub(
        lambda c: c[0] if c[0] in keep else c[0].encode("unicode_escape").decode(), text
    )


def width_of(text: str) -> int:
    """The cells of a terminal that some visible text takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(wcswidth(text), 0)
