"""Rows as aligned lines of text, for people to read."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from parvec.escapes import visible, width_of
from parvec.output.paragraphs import PARTS_OF_A_LINE, for_reading, marked, paragraphs
from parvec.output.rows import Rows

_MEASURED = 2_000  # rows that decide the columns' widths
_GAP = "  "
_NARROWEST = 6
_READABLE = 40  # a longer text that would be cut to less goes under its row
_BAR = 20
_BOLD, _DIM, _HIGHLIGHT, _CYAN = "1", "2", "1;33", "36"


@dataclass(frozen=True)
class Screen:
    """A terminal that lines must fit."""

    width: int
    colour: bool

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and text else text


def table_lines(rows: Rows, screen: Screen | None = None) -> Iterator[str]:
    """With no screen, nothing is cut, coloured or drawn."""
    names = [visible(name) for name in rows.schema.names]
    records = rows.tuples()
    head = list(islice(records, _MEASURED))
    concordance = any(tuple(names[i : i + 3]) == PARTS_OF_A_LINE for i in range(len(names)))
    widths = {
        i: max([width_of(name), *(width_of(_cell(row[i])) for row in head)])
        for i, name in enumerate(names)
    }
    numeric = {i for i in widths if any(_is_number(row[i]) for row in head)}
    right = numeric | ({names.index("before")} if concordance else set())
    below: list[int] = []
    if screen:
        empty = {i for i in widths if all(row[i] is None for row in head)}
        if concordance:
            hidden = {i for i in empty if names[i] == "score"}
            if rows.has_passages:
                hidden |= {names.index(part) for part in PARTS_OF_A_LINE}
        else:
            hidden = empty if rows.verb and 0 < len(head) < _MEASURED else set()
            # The senses that moved have columns of their own.
            hidden |= {i for i in widths if rows.verb and names[i] == "shares"}
        widths = {i: width for i, width in widths.items() if i not in hidden}
        if rows.verb and not concordance:
            below = _too_long(widths, screen.width, numeric)
            widths = {i: width for i, width in widths.items() if i not in below}
        widths = _shrunk(widths, screen.width, numeric)
    shown = list(widths)
    screen_or_pipe = screen or Screen(0, False)
    paint = screen_or_pipe.paint

    def line(cells: list[str], style: str | None = None) -> str:
        parts = []
        for i in shown:
            text = cells[i]
            if concordance and names[i] in ("before", "after"):
                text = text.strip()
            if screen and width_of(text) > widths[i]:
                text = _cut(text, widths[i], keep_end=i in right - numeric)
            padding = " " * (widths[i] - width_of(text))
            if chosen := style or (_HIGHLIGHT if concordance and names[i] == "target" else None):
                text = paint(text, chosen)
            parts.append(padding + text if i in right else text + padding)
        return _GAP.join(parts)

    yield line(names, _BOLD).rstrip()
    yield paint(_GAP.join(("─" if screen else "-") * widths[i] for i in shown), _DIM)
    scores = (
        [row[1] for row in head if row[1] is not None]
        if rows.verb in ("PARAPHRASE", "RANK")
        else []
    )
    room = min(_BAR, screen_or_pipe.width - sum(widths.values()) - len(_GAP) * len(shown))
    for row in chain(head, records):
        text = line([_cell(value) for value in row])
        if scores and room > 0 and row[1] is not None:
            text += _GAP + paint(_bar(row[1], min(scores), max(scores), room), _CYAN)
        yield text.rstrip()
        for i in below:
            yield from paragraphs(names[i], row[i], screen_or_pipe.width)
        if screen and rows.has_passages:
            yield from paragraphs("text", marked(dict(zip(names, row, strict=True))), screen.width)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e12 else f"{value:.3g}"
    return "NULL" if value is None else visible(for_reading(value, between="; "))


def _too_long(widths: dict[int, int], screen_width: int, numeric: set[int]) -> list[int]:
    """The columns to take out of the table, so that the rest can be read."""
    kept = dict(widths)
    while len(kept) > 1:
        fitted = _shrunk(kept, screen_width, numeric)
        crushed = [i for i in kept if fitted[i] < min(kept[i], _READABLE)]
        if crushed:
            del kept[max(crushed, key=kept.__getitem__)]
        elif sum(fitted.values()) + len(_GAP) * (len(kept) - 1) > screen_width:
            del kept[max(kept)]
        else:
            break
    return [i for i in widths if i not in kept]


def _shrunk(wanted: dict[int, int], screen_width: int, numeric: set[int]) -> dict[int, int]:
    """Takes from the widest columns of text first. Numbers are never cut."""
    widths = dict(wanted)
    room = screen_width - len(_GAP) * (len(widths) - 1)
    texts = [i for i in widths if i not in numeric]
    for i in texts:
        widths[i] = min(widths[i], max(room, _NARROWEST))
    while texts and sum(widths.values()) > room:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST:
            break
        widths[widest] -= 1
    return widths


def _cut(text: str, width: int, keep_end: bool) -> str:
    if not keep_end:
        text = text[: 2 * width]
        while width_of(text) >= width:
            text = text[:-1]
        return text.rstrip() + "…"
    text = text[-2 * width :]
    while width_of(text) >= width or (text and width_of(text[0]) == 0):
        text = text[1:]
    return "…" + text


def _bar(score: float, least: float, most: float, room: int) -> str:
    # Scores on a log scale have no zero, so their bars start a little below the least.
    floor = 0 if least >= 0 else least - 0.2 * (most - least) - 1e-9
    eighths = round(8 * room * min(max((score - floor) / ((most - floor) or 1), 0), 1))
    return "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()
