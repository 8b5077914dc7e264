"""Draws the results of PARAPHRASE, RANK, SUBSTITUTES, SENSES, CHANGE and CHANGES."""

import textwrap
import warnings
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from parvec.errors import ParvecError, require
from parvec.escapes import visible
from parvec.output.rows import Rows
from parvec.progress import counted
from parvec.schema.lines import FEW_CONTEXTS

_MOST_BARS, _MOST_LABELS, _MOST_NAMES, _COLOURS = 60, 12, 120, 10
_INK, _PALE, _FAINT = "#1f6f8b", "#c3d5dc", "#9aa5ab"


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


class _Look(NamedTuple):
    """How a bar says what it is worth."""

    meaning: str
    style: dict[str, Any]


_FIRM = _Look("", {"facecolor": _INK})
_THIN = _Look(
    "too few lines or documents", {"facecolor": "white", "edgecolor": _FAINT, "hatch": "///"}
)
_VERDICTS = {
    True: _FIRM._replace(meaning="changed"),
    False: _Look("small, or within chance", {"facecolor": _PALE}),
    None: _THIN,
}


def _dress(bars: Any, looks: Sequence[_Look]) -> None:
    for bar, look in zip(bars, looks, strict=False):
        bar.set(**look.style)


def _legend(figure: Any, looks: Sequence[_Look], others: Sequence[Any] = ()) -> None:
    """Below the axes, where it can hide nothing."""
    from matplotlib.patches import Patch

    styles = {look.meaning: look.style for look in looks if look.meaning}
    handles = [*others, *(Patch(label=meaning, **styles[meaning]) for meaning in sorted(styles))]
    if handles:
        columns = 2 if max(len(str(handle.get_label())) for handle in handles) > 30 else 4
        figure.legend(handles=handles, loc="outside lower center", ncols=columns, frameon=False)


def _bars(figure: Any, labels: list[str], values: pl.Series) -> tuple[Any, Any]:
    """The axes, and the bars in them."""
    labels, values = labels[:_MOST_BARS], values[:_MOST_BARS].cast(pl.Float64)
    figure.set_figheight(1.8 + 0.3 * len(labels))
    axes = figure.subplots()
    known = values.drop_nulls().to_list() or [0]
    floor = 0 if min(known) >= 0 else min(known) - 0.2 * (max(known) - min(known)) - 0.1
    bars = axes.barh(range(len(labels)), values.fill_null(floor) - floor, left=floor, color=_INK)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.set_xlabel(values.name)
    return axes, bars


def _beside(axes: Any, notes: Sequence[str]) -> None:
    """A note for each bar, in a column to the right of the axes."""
    for place, note in enumerate(notes[:_MOST_BARS]):
        axes.text(1.02, place, note, transform=axes.get_yaxis_transform(), va="center", fontsize=8)


def _words(figure: Any, frame: pl.DataFrame) -> None:
    _bars(figure, list(map(_label, frame["word"])), frame.to_series(1))


def _first(words: str | None, count: int) -> str:
    return _label(", ".join((words or "").split(", ")[:count]))


def _changes(figure: Any, frame: pl.DataFrame) -> None:
    axes, bars = _bars(figure, list(map(_label, frame["written"])), frame["change"])
    _dress(bars, looks := [_VERDICTS[changed] for changed in frame["changed"]])
    rows = frame.select("contexts", "lost", "gained").rows()
    _beside(axes, [f"{counted(n, 'line')}: {_first(a, 3)} → {_first(b, 3)}" for n, a, b in rows])
    _legend(figure, looks)


def _senses(figure: Any, frame: pl.DataFrame) -> None:
    given = pl.col("name") if "name" in frame.columns else pl.lit(None)
    names = [
        _first(words, 4) if sense is None else name or f"{sense}: {_first(words, 4)}"
        for sense, words, name in frame.select("sense", "words", given).rows()
    ]
    if "bucket" in frame.columns:
        _senses_by_bucket(figure, frame.with_columns(name=pl.Series(names)))
        return
    axes, bars = _bars(figure, names, frame["share"])
    if "contexts" not in frame.columns:  # the shares of one sentence, or latent senses
        return
    frame = frame.head(_MOST_BARS)
    is_thin = frame["contexts"].sum() < FEW_CONTEXTS
    _dress(bars, looks := [_THIN if is_thin or narrow else _FIRM for narrow in frame["narrow"]])
    intervals = axes.hlines(
        range(len(frame)), frame["low"], frame["high"], color="black", label="95% interval"
    )
    rows = frame.select("contexts", "documents").rows()
    _beside(axes, [f"{counted(n, 'line')} in {counted(d, 'document')}" for n, d in rows])
    _legend(figure, looks, [intervals])


def _senses_by_bucket(figure: Any, frame: pl.DataFrame) -> None:
    from matplotlib.patches import Patch

    frame = frame.with_columns(place=pl.struct("bucket").rle_id())
    buckets = frame.group_by("place", maintain_order=True).agg(
        pl.first("bucket"),
        # SENSE and TOP leave rows out, but a share still rests on all the lines of its bucket.
        contexts=(pl.sum("contexts") / pl.sum("share")).round().cast(pl.Int64),
        is_whole=pl.sum("share") > 1 - 1e-6,
        narrow=pl.col("narrow").all(),
    )
    buckets = buckets.with_columns(
        is_thin=(pl.col("contexts") < FEW_CONTEXTS) | (pl.col("is_whole") & pl.col("narrow"))
    )
    keeps_colours = (frame["sense"] <= _COLOURS).all()  # the same in every plot of the word
    axes, bottoms, handles = figure.subplots(), np.zeros(len(buckets)), []
    for turn, (_, rows) in enumerate(frame.sort("sense").group_by("name", maintain_order=True)):
        places, shares = rows["place"].to_numpy(), rows["share"].to_numpy()
        colour = f"C{rows['sense'][0] - 1 if keeps_colours else turn}"
        bars = axes.bar(places, shares, bottom=bottoms[places], color=colour)
        for bar in compress(bars, buckets["is_thin"].gather(places)):
            bar.set(alpha=0.3, hatch="///", edgecolor="white")
        bottoms[places] += shares
        handles.append(Patch(facecolor=colour, label=rows["name"][0]))
    if frame["sense"].n_unique() == 1 and not buckets["is_whole"].all():
        bounds = frame["place"], frame["low"], frame["high"]
        handles.append(axes.vlines(*bounds, color="black", label="95% interval"))
        axes.set_xlabel("a bucket with no line of this sense is not shown", fontsize=8)
    _bucket_ticks(axes, buckets)
    axes.set(ylabel="share", xlim=(-1, len(buckets)))
    _legend(figure, [_THIN] if buckets["is_thin"].any() else [], handles)


def _change(figure: Any, frame: pl.DataFrame) -> None:
    figure.set_figheight(6.5)
    above, middle, below = figure.subplots(3, sharex=True, height_ratios=[5, 3, 2])
    places = np.arange(len(frame))
    bars = above.bar(places, frame["change"].fill_null(0), width=0.6)
    _dress(bars, looks := [_VERDICTS[changed] for changed in frame["changed"]])
    if len(frame) <= _MOST_LABELS:
        gains = frame.select(pl.when("changed").then("gained")).to_series()
        words = [_first(gained, 3).replace(", ", "\n") for gained in gains]
        above.bar_label(bars, words, padding=3, fontsize=8)
    above.set(ylabel="change", ylim=(0, 1.4 * max(0.3, *frame["change"].fill_null(0))))

    distances = frame["distance"].to_numpy()
    curves = [
        *middle.plot(places, distances, "o-", color=_INK, label="distance of substitutes"),
        *middle.plot(places, frame["noise"].to_numpy(), "_--", color=_FAINT, label="its noise"),
    ]
    thin = frame["changed"].is_null().to_numpy()
    middle.plot(places[thin], distances[thin], "o", color=_INK, markerfacecolor="white")
    middle.set_ylabel("Jensen-Shannon distance", fontsize=8)
    middle.set_ylim(0, 1.05)
    below.bar(places, frame["per_million"].fill_null(0), color=_FAINT, width=0.6)
    below.set_ylabel("per million", fontsize=8)
    _bucket_ticks(below, frame)
    figure.align_ylabels()
    _legend(figure, looks, curves)


def _bucket_ticks(axes: Any, buckets: pl.DataFrame) -> None:
    """Each `bucket`'s name, with the number of its `contexts`."""
    step = len(buckets) // 30 + 1
    if buckets["bucket"].dtype == pl.String and len(buckets) <= _MOST_NAMES:
        step = 1  # unlike a year, a name cannot be told from its neighbours
        axes.figure.set_figwidth(max(axes.figure.get_figwidth(), 0.3 * len(buckets)))
    pairs = [(_label(name), counted(n, "line")) for name, n in buckets["bucket", "contexts"].rows()]
    crowded = len(pairs[::step]) * max(len(text) for pair in pairs for text in pair) > 90
    labels = [f"{name} ({lines})" if crowded else f"{name}\n{lines}" for name, lines in pairs]
    axes.set_xticks(
        range(0, len(labels), step),
        labels[::step],
        fontsize=9,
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
