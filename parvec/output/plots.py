"""Draws the results of PARAPHRASE, RANK, SUBSTITUTES, SENSES, CHANGE and CHANGES."""

import textwrap
import warnings
from pathlib import Path
from typing import Any

import polars as pl

from parvec.errors import ParvecError, require
from parvec.escapes import visible
from parvec.output.rows import Rows

_MOST_BARS = 60
_INK, _FAINT = "#1f6f8b", "#9aa5ab"


def draw(rows: Rows, path: Path) -> None:
    painter = _PAINTERS.get(rows.verb or "")
    if painter is None:
        raise ParvecError("this result cannot be drawn", f"plots are for {', '.join(_PAINTERS)}")
    matplotlib = require("matplotlib", "plot", "a plot")
    from matplotlib.figure import Figure

    frame = rows.frame()
    if frame.is_empty():
        raise ParvecError("there are no rows to draw")
    style = {"text.parse_math": False, "svg.fonttype": "none", "axes.spines.top": False}
    with matplotlib.rc_context(style | {"axes.spines.right": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a script that the font lacks; SVG keeps it
        figure = Figure(figsize=(9, 5), layout="constrained")
        figure.suptitle(textwrap.fill(visible(" ".join(rows.title.split()))[:300], 90))
        painter(figure, frame)
        figure.savefig(path, dpi=130, metadata={"Date": None} if path.suffix == ".svg" else None)


def _label(value: Any) -> str:
    return visible(str(value))[:70]


def _bars(
    figure: Any, labels: list[str], values: pl.Series, notes: list[str] | None = None
) -> None:
    labels, values = labels[:_MOST_BARS], values[:_MOST_BARS].cast(pl.Float64)
    figure.set_figheight(1.5 + 0.3 * len(labels))
    axes = figure.subplots()
    known = values.drop_nulls().to_list() or [0]
    floor = 0 if min(known) >= 0 else min(known) - 0.2 * (max(known) - min(known)) - 0.1
    bars = axes.barh(range(len(labels)), values.fill_null(floor) - floor, left=floor, color=_INK)
    axes.set_yticks(range(len(labels)), labels)
    axes.invert_yaxis()
    axes.set_xlabel(values.name)
    if notes:
        axes.bar_label(bars, notes[:_MOST_BARS], padding=4, fontsize=8)
        axes.set_xlim(right=floor + 2 * (max(known) - floor) + 1e-9)


def _words(figure: Any, frame: pl.DataFrame) -> None:
    _bars(figure, list(map(_label, frame["word"])), frame.to_series(1))


def _first(words: str | None, count: int) -> str:
    return _label(", ".join((words or "").split(", ")[:count]))


def _changes(figure: Any, frame: pl.DataFrame) -> None:
    notes = [
        f"{_first(lost, 3)} → {_first(gained, 3)}"
        for lost, gained in frame.select("lost", "gained").rows()
    ]
    _bars(figure, list(map(_label, frame["word"])), frame["score"], notes)


def _senses(figure: Any, frame: pl.DataFrame) -> None:
    names = [
        f"{sense}: {_first(words, 4)}" for sense, words in frame.select("sense", "words").rows()
    ]
    if "bucket" not in frame.columns:
        _bars(figure, names, frame["share"])
        return
    frame = frame.with_columns(
        bucket=pl.Series(map(_label, frame["bucket"])), name=pl.Series(names)
    )
    buckets = frame["bucket"].unique(maintain_order=True).to_list()
    axes, bottom = figure.subplots(), pl.Series([0.0] * len(buckets))
    for (name,), group in frame.sort("sense").group_by("name", maintain_order=True):
        shares = dict(group.select("bucket", "share").rows())
        heights = pl.Series([shares.get(bucket, 0.0) for bucket in buckets])
        axes.bar(range(len(buckets)), heights, bottom=bottom, label=name)
        bottom += heights
    _bucket_ticks(axes, buckets)
    axes.set_ylabel("share")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)


def _change(figure: Any, frame: pl.DataFrame) -> None:
    above, below = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    places = range(len(frame))
    above.plot(
        places, frame["noise"].to_numpy(), "--", color=_FAINT, label="noise: documents shuffled"
    )
    above.plot(places, frame["distance"].to_numpy(), "o-", color=_INK, label="distance")
    if len(frame) <= 12:
        for place, (distance, gained) in enumerate(frame.select("distance", "gained").rows()):
            if distance is not None:
                words = _first(gained, 3).replace(", ", "\n")
                above.annotate(
                    words,
                    (place, distance),
                    (0, 8),
                    textcoords="offset points",
                    ha="center",
                    fontsize=8,
                )
    above.margins(x=0.08, y=0.3)
    above.set_ylabel("Jensen-Shannon distance")
    above.legend(frameon=False, loc="lower left", ncols=2)
    below.bar(places, frame["per_million"].fill_null(0), color=_FAINT, width=0.5)
    below.set_ylabel("per million")
    _bucket_ticks(below, list(map(_label, frame["bucket"])))


def _bucket_ticks(axes: Any, labels: list[str]) -> None:
    step = len(labels) // 40 + 1
    crowded = sum(map(len, labels[::step])) > 70
    axes.set_xticks(
        range(0, len(labels), step),
        labels[::step],
        rotation=45 * crowded,
        ha="right" if crowded else "center",
    )


_PAINTERS = {
    "PARAPHRASE": _words,
    "RANK": _words,
    "SUBSTITUTES": _words,
    "SENSES": _senses,
    "CHANGE": _change,
    "CHANGES": _changes,
}
