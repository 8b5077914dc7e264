"""The geometry of the charts that the templates draw as SVG."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from parvec.output.rows import as_text

_WIDTH, _PLOT_HEIGHT, _LEFT, _TOP, _LABELS_HEIGHT = 260, 64, 30, 6, 16
_LETTER_WIDTH, _LONGEST_LABEL = 5.5, 14
_FONT, _SMALLEST_FONT = 9, 4.5
# For each statement, the column that is drawn as a bar beside its number.
_BARRED = dict.fromkeys(("PARAPHRASE", "RANK", "COLLOCATES", "KEYWORDS"), "score")
_BARRED |= {"SUBSTITUTES": "weight", "SENSES": "share", "CHANGE": "change", "CHANGES": "score"}


class Column(NamedTuple):
    """One bucket. Heights are distances from the top, as SVG has them."""

    middle: float
    top: float
    interval: tuple[float, float] | None
    label: str
    point: Mapping[str, Any]


class Chart(NamedTuple):
    width: int
    height: int
    left: int
    ceiling: int
    floor: int
    bar_width: float
    columns: list[Column]
    upright_font: float | None  # the size of the labels, if they stand upright


def barred_column(verb: str | None, names: Sequence[str]) -> str | None:
    name = _BARRED.get(verb or "")
    return name if name in names else None


def bar_length(value: float | None, longest: float) -> float:
    """In hundredths of the longest."""
    return round(100 * max(value or 0, 0) / longest, 1) if longest > 0 else 0


def course_chart(course: Sequence[Mapping[str, Any]]) -> Chart:
    """Of each `bucket`'s `share`, from 0 to 1, with its interval from `low` to `high`."""
    step, floor = (_WIDTH - _LEFT) / len(course), _TOP + _PLOT_HEIGHT
    labels = [as_text(point["bucket"])[:_LONGEST_LABEL] for point in course]
    label_length = _LETTER_WIDTH * max(map(len, labels))
    # Unlike a year, a name cannot be told from its neighbours, so crowded names stand upright.
    upright = isinstance(course[0]["bucket"], str) and label_length > step
    labelled_every = int((_SMALLEST_FONT if upright else label_length) / step) + 1
    height = floor + (int(label_length) + _TOP if upright else _LABELS_HEIGHT)

    def level(share: float) -> float:
        return round(floor - _PLOT_HEIGHT * share, 1)

    columns = [
        Column(
            round(_LEFT + step * (place + 0.5), 1),
            level(point["share"]),
            None if point["low"] is None else (level(point["low"]), level(point["high"])),
            "" if place % labelled_every else labels[place],
            point,
        )
        for place, point in enumerate(course)
    ]
    font = round(max(min(step, _FONT), _SMALLEST_FONT), 1) if upright else None
    return Chart(_WIDTH, height, _LEFT, _TOP, floor, round(0.7 * step, 1), columns, font)
