"""Draws a chart to fit one column of a paper, in one ink, so that it also reads in grey."""

import io
import textwrap
import threading
import warnings
from functools import lru_cache
from itertools import pairwise
from typing import Any

from parvec.errors import ParvecError
from parvec.escapes import visible
from parvec.output.charts import Bar, Chart, Look, Panel, Place
from parvec.progress import log, some_of

MOST_BARS = 2_000
_PLOT_WIDTH, _LIST_WIDTH, _LINE = 2.9, 1.5, 0.125  # inches
_SHARE_HEIGHT, _PANEL_HEIGHT = 0.55, 1.25
_DOTS_AN_INCH, _MOST_DOTS = 300, 30_000
_INK, _FONT = "#17556b", "DejaVu Sans"
_LOOKS: dict[Look, tuple[str, dict[str, Any]]] = {
    Look.PLAIN: ("", {"facecolor": "#8dbccb"}),
    Look.CHANGED: ("changed", {"facecolor": _INK}),
    Look.UNCHANGED: ("small, or within chance", {"facecolor": "#c9dde4"}),
    Look.THIN: ("too few lines or documents", {"facecolor": "white", "edgecolor": _INK}),
}
_STYLE = {
    "font.size": 7,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "parvec",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.5,
    "patch.linewidth": 0.5,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_styling = threading.Lock()  # matplotlib's style is the whole process's


def drawn(chart: Chart, kind: str) -> bytes:
    """As "svg", "pdf" or "png". In an SVG, bar j of panel i has the id `bar-i-j`."""
    if (count := chart.bar_count) > MOST_BARS:
        hint = "ask for fewer with TOP or WHERE, or for wider periods"
        raise ParvecError(f"a chart has at most {MOST_BARS:,} bars, not {count:,}", hint)
    fonts, lacking = ([_FONT], []) if kind == "svg" else _fonts(chart)
    if lacking:
        log.warning("no installed font has %s; an SVG keeps all text", some_of(lacking))
    return _drawn(chart, kind, tuple(fonts))


@lru_cache(maxsize=16)
def _drawn(chart: Chart, kind: str, fonts: tuple[str, ...]) -> bytes:
    import matplotlib.style
    from matplotlib.figure import Figure

    style = _STYLE | {"font.family": [*fonts, "sans-serif"]}
    with _styling, matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure()
        last = (_draw_list if chart.is_list else _draw_panels)(figure, chart)
        _draw_key(last, chart)
        dots = min(_DOTS_AN_INCH, _MOST_DOTS / max(figure.get_size_inches()))
        figure.savefig(
            file := io.BytesIO(),
            format=kind,
            dpi=dots,
            bbox_inches="tight",
            pad_inches=0.04,
            metadata=_UNDATED.get(kind),
        )
    return file.getvalue()


def _fonts(chart: Chart) -> tuple[list[str], list[str]]:
    """Installed fonts that have the chart's characters between them, and the characters that none has."""
    from matplotlib.font_manager import fontManager, get_font

    texts = [chart.axis, *chart.notes, *(panel.name for panel in chart.panels)]
    lacking = set(visible("".join([*texts, *(place.label for place in chart.places)])))
    regular = [font for font in fontManager.ttflist if not font.name.startswith("Last Resort")]
    fonts = []
    with _styling:
        for font in sorted(regular, key=lambda f: (f.name != _FONT, f.weight != 400, f.name)):
            if found := {c for c in lacking if get_font(font.fname).get_char_index(ord(c))}:
                fonts.append(font.name)
                lacking -= found
    return fonts, sorted(lacking)


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(visible(text), width, break_long_words=False, break_on_hyphens=False)


def _number(value: float | None, panel: Panel) -> str:
    if value is None:
        return "no value"
    return f"{value:.1%}" if panel.is_share else f"{value:,.3f}"


def _dress(patch: Any, panel_number: int, bar_number: int, bar: Bar) -> None:
    patch.set(gid=f"bar-{panel_number}-{bar_number}", in_layout=False, **_LOOKS[bar.look][1])


def _draw_list(figure: Any, chart: Chart) -> Any:
    from matplotlib.patches import Rectangle
    from matplotlib.ticker import PercentFormatter

    (panel,) = chart.panels
    labels = [_wrapped(place.label, 20) for place in chart.places]
    step = _LINE * max(label.count("\n") + 1.25 for label in labels)
    figure.set_size_inches(_LIST_WIDTH, step * (len(labels) + 0.2))
    axes = figure.add_axes((0, 0, 1, 1), xlabel=_wrapped(panel.measure, 32), ylabel=chart.axis)
    beside = {"transform": axes.get_yaxis_transform(), "va": "center"}
    has_zero = all((bar.value or 0) >= 0 for bar in panel.bars)  # a logarithm has none, so no bars
    for number, bar in enumerate(panel.bars):
        note = ", ".join(filter(None, [_number(bar.value, panel), chart.places[bar.place].note]))
        axes.text(-0.03, bar.place, labels[bar.place], ha="right", **beside)
        axes.text(1.03, bar.place, note, fontsize=6, **beside)
        if bar.value is not None and has_zero:
            patch = axes.add_patch(Rectangle((0, bar.place - 0.35), bar.value, 0.7))
            _dress(patch, 0, number, bar)
        elif bar.value is not None:
            axes.plot(bar.value, bar.place, "o", color=_INK, markersize=3)
    _draw_intervals(axes.hlines, [(bar.place, bar) for bar in panel.bars])
    axes.autoscale_view()
    axes.set(yticks=[], ylim=(len(labels) - 0.4, -0.6))
    axes.set_xlim(0 if has_zero else None, 1 if panel.is_share else None)
    axes.set_ylabel(chart.axis, rotation=0, ha="right", va="bottom", style="italic")
    axes.yaxis.set_label_coords(-0.03, 1)
    axes.locator_params("x", nbins=4)
    if panel.is_share:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return axes


def _draw_intervals(lines: Any, bars: list[tuple[float, Bar]]) -> None:
    if intervals := [(middle, *bar.interval) for middle, bar in bars if bar.interval]:
        lines(*zip(*intervals, strict=True), color="black", linewidth=0.7)


def _extents(places: tuple[Place, ...]) -> list[tuple[float, float]]:
    """The middle and the width of each place. What has no years follows those that have."""
    dated = [place.years for place in places if place.years]
    extents = [((first + last + 1) / 2, last + 1 - first) for first, last in dated]
    width = max((width for _, width in extents), default=1)
    start = dated[-1][1] + 1 + width if dated else 0
    return [*extents, *((start + width * i, width) for i in range(len(places) - len(dated)))]


def _draw_panels(figure: Any, chart: Chart) -> Any:
    from matplotlib.patches import Rectangle

    extents = _extents(chart.places)
    middles = [middle for middle, _ in extents]
    left, right = middles[0] - extents[0][1] / 2, middles[-1] + extents[-1][1] / 2
    closest = min((b - a for a, b in pairwise(middles)), default=right - left) / (right - left)
    width = max(_PLOT_WIDTH, min(0.1 / closest, _LINE * MOST_BARS / 10))  # room for every label
    names = [_wrapped(panel.name, 48) for panel in chart.panels]
    gap = _LINE * max(name.count("\n") + 2 for name in names)
    are_shares = chart.panels[0].is_share
    height = _SHARE_HEIGHT if are_shares and chart.panels[2:] else _PANEL_HEIGHT
    total = len(names) * (height + gap) - gap
    figure.set_size_inches(width, total)
    for number, panel in enumerate(chart.panels):
        bottom = 1 - (number * (height + gap) + height) / total
        axes = figure.add_axes((0, bottom, 1, height / total), xlim=(left, right), xticks=[])
        axes.text(0, 1.08, names[number], transform=axes.transAxes, weight="bold", va="bottom")
        for bar_number, bar in enumerate(panel.bars):
            middle, room = extents[bar.place]
            patch = Rectangle((middle - 0.42 * room, 0), 0.84 * room, bar.value or 0)
            _dress(axes.add_artist(patch), number, bar_number, bar)
        _draw_intervals(axes.vlines, [(middles[bar.place], bar) for bar in panel.bars])
        if are_shares:
            axes.set(ylim=(0, 1), yticks=[0, 0.5, 1], yticklabels=["0", "50%", "100%"])
        else:
            highest = max(0.3, *(bar.value or 0 for bar in panel.bars))
            axes.set(ylim=(0, 1.05 * highest), ylabel=_wrapped(panel.measure, 20))
    if are_shares:
        figure.supylabel(chart.panels[0].measure, x=-0.55 / width, fontsize=7)
    figure.align_ylabels()
    longest = max(len(text) for place in chart.places for text in (place.label, place.note))
    is_upright = 0.055 * longest > closest * width
    between = ", " if is_upright else "\n"
    labels = [visible(place.label) + between + place.note for place in chart.places]
    axes.set_xticks(middles, labels, rotation=90 * is_upright, fontsize=6)
    axes.set_xlabel(_wrapped(chart.axis, 52))
    return axes


def _draw_key(axes: Any, chart: Chart) -> None:
    """Under the last axis's title: the meaning of each mark, and then the notes."""
    from matplotlib.lines import Line2D
    from matplotlib.offsetbox import AnnotationBbox, DrawingArea, HPacker, TextArea, VPacker
    from matplotlib.patches import Rectangle

    bars = [bar for panel in chart.panels for bar in panel.bars]
    looks = {bar.look for bar in bars if bar.value} - {Look.PLAIN}
    marks: dict[str, Any] = {
        meaning: Rectangle((0, 0), 10, 6, **style)
        for look, (meaning, style) in _LOOKS.items()
        if look in looks
    }
    if any(bar.interval for bar in bars):
        ends = ([0, 10], [3, 3]) if chart.is_list else ([5, 5], [-1, 7])
        marks["95% interval"] = Line2D(*ends, color="black", linewidth=0.7)
    lines: list[Any] = []
    for meaning, mark in marks.items():
        (sample := DrawingArea(10, 6)).add_artist(mark)
        lines.append(HPacker(children=[sample, TextArea(meaning)], sep=4, align="center"))
    counted = ["n = lines"] if chart.is_list and any(place.note for place in chart.places) else []
    for note in (*counted, *chart.notes):
        lines.append(TextArea(_wrapped(note, 58), textprops={"fontsize": 6, "color": "#444444"}))
    key = AnnotationBbox(
        VPacker(children=lines, sep=2.5, align="left"),
        (0.5, 0),
        (0, -7),
        xycoords=axes.xaxis.label,
        boxcoords="offset points",
        box_alignment=(0.5, 1),
        frameon=False,
    )
    axes.figure.add_artist(key)
