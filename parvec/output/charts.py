"""What a result's chart shows. `drawing` draws it, for the page and for every kind of file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from parvec.output.rows import Groups, Rows, as_text
from parvec.schema.lines import FEW_CONTEXTS

Row = dict[str, Any]
_SHARE = "share of the word’s lines"
_CHANGE = "change of meaning"


class Look(Enum):
    """How far a bar can be trusted."""

    PLAIN = auto()
    CHANGED = auto()
    UNCHANGED = auto()
    THIN = auto()


_VERDICTS = {True: Look.CHANGED, False: Look.UNCHANGED, None: Look.THIN}


class Place(NamedTuple):
    """A word, a sense or a group, on the axis that is not a measure."""

    label: str
    note: str = ""
    years: tuple[int, int] | None = None  # if the axis is time


class Bar(NamedTuple):
    place: int
    row: int  # of the chart's `rows`
    value: float | None
    interval: tuple[float, float] | None = None
    look: Look = Look.PLAIN


class Panel(NamedTuple):
    measure: str
    bars: tuple[Bar, ...]
    name: str = ""
    is_share: bool = False


@dataclass(frozen=True)
class Chart:
    """A list has one panel, with its places from top to bottom. Others have them from left to right."""

    axis: str
    places: tuple[Place, ...]
    panels: tuple[Panel, ...]
    notes: tuple[str, ...]
    is_list: bool
    rows: pl.DataFrame = field(compare=False)  # the numbers that are drawn

    @property
    def bar_count(self) -> int:
        return sum(len(panel.bars) for panel in self.panels)


def has_chart(rows: Rows) -> bool:
    return rows.verb in CHARTS


def chart_of(rows: Rows) -> Chart | None:
    """None for a statement that has no chart, or gave no rows."""
    if not has_chart(rows) or (frame := rows.frame()).is_empty():
        return None
    return CHARTS[rows.verb](frame, rows)


def _statement(rows: Rows) -> str:
    return " ".join(rows.title.split())


def _list(
    frame: pl.DataFrame, rows: Rows, axis: str, places: Sequence[Place], panel: Panel
) -> Chart:
    return Chart(axis, tuple(places), (panel,), (_statement(rows),), True, frame)


def _word(row: Row) -> str:
    return str(row.get("written") or row["word"])


def _words(measure: str, counts: str | None, frame: pl.DataFrame, rows: Rows) -> Chart:
    """The second column is the measure, and the column `counts` what it rests on."""
    places = [
        Place(_word(row), f"n = {row[counts]:,}" if counts else "") for row in frame.to_dicts()
    ]
    bars = tuple(Bar(i, i, value) for i, value in enumerate(frame.to_series(1)))
    return _list(frame, rows, "word", places, Panel(measure, bars))


def _changes(frame: pl.DataFrame, rows: Rows) -> Chart:
    found = frame.to_dicts()
    places = [Place(_word(row), f"n = {row['contexts']:,}") for row in found]
    bars = tuple(_verdict(i, i, row) for i, row in enumerate(found))
    return _list(frame, rows, "word", places, Panel(_CHANGE, bars))


def _verdict(place: int, index: int, row: Row) -> Bar:
    return Bar(place, index, row["change"], look=_VERDICTS[row["changed"]])


def _change(frame: pl.DataFrame, rows: Rows) -> Chart:
    places = _places(dict(frame["bucket", "contexts"].rows()), rows.groups)
    order = {bucket: i for i, bucket in enumerate(places)}
    found = [(order[row["bucket"]], i, row) for i, row in enumerate(frame.to_dicts())]
    panels = (
        Panel(_CHANGE, tuple(_verdict(*each) for each in found)),
        Panel("uses per million tokens", tuple(Bar(at, i, r["per_million"]) for at, i, r in found)),
    )
    gains = [
        f"{places[row['bucket']].label}: more often replaceable by {_first(row['gained'])}."
        for _, _, row in found
        if row["changed"] and row["gained"]
    ]
    notes = (*gains, _statement(rows))
    drawn = _with_years(frame, rows.groups)
    return Chart(_axis(rows.groups), tuple(places.values()), panels, notes, False, drawn)


def _first(words: str | None) -> str:
    return ", ".join((words or "").split(", ")[:3])


def _sense_name(row: Row) -> str:
    described = row.get("name") or _first(row["words"])
    return str(described if row["sense"] is None else f"{row['sense']}  {described}")


def _interval(row: Row) -> tuple[float, float] | None:
    return None if row.get("low") is None else (row["low"], row["high"])


def _shares(frame: pl.DataFrame, rows: Rows) -> Chart:
    """Of a word's lines; those of one sentence, and of latent senses, have no `contexts`."""
    are_counted = "contexts" in frame.columns
    is_thin = are_counted and _sample_size(frame) < FEW_CONTEXTS
    places, bars = [], []
    for i, row in enumerate(frame.to_dicts()):
        places.append(Place(_sense_name(row), f"n = {row['contexts']:,}" if are_counted else ""))
        look = Look.THIN if is_thin or row.get("narrow") else Look.PLAIN
        bars.append(Bar(i, i, row["share"], _interval(row), look))
    panel = Panel(_SHARE if are_counted else "share", tuple(bars), is_share=True)
    return _list(frame, rows, "sense", places, panel)


def _sample_size(senses: pl.DataFrame) -> int:
    """SENSE and TOP leave rows out, but a share still rests on all the lines."""
    share = float(senses["share"].sum())
    return round(int(senses["contexts"].sum()) / share) if share else 0


def _senses(frame: pl.DataFrame, rows: Rows) -> Chart | None:
    if not rows.groups.name:
        return _shares(frame, rows)
    senses = frame.drop_nulls("sense").unique("sense", maintain_order=True).sort("sense")
    points = []
    for (bucket,), own in frame.group_by("bucket", maintain_order=True):
        lines = own["sample"][0]
        is_whole = own["share"].sum() > 1 - 1e-6  # else the period is empty, or TOP has cut it
        lacking = {"share": 0.0 if is_whole else None}
        known = {row["sense"]: row for row in own.to_dicts()}
        for sense in senses.to_dicts():
            points.append(_point(sense, bucket, lines, known.get(sense["sense"], lacking)))
    return _courses(points, rows) if points else None


def _entry(frame: pl.DataFrame, rows: Rows) -> Chart:
    points = [
        _point(sense, point["bucket"], point["lines"], point)
        for sense in frame.to_dicts()
        for point in sense["course"] or ()
    ]
    plain = frame.drop("collocates", "examples", "course", "forms")
    return _courses(points, rows) if points else _shares(plain, rows)


def _point(sense: Row, bucket: Any, lines: int, shares: Row) -> Row:
    return {
        **{name: sense[name] for name in ("sense", "sense_id", "name", "words")},
        "bucket": bucket,
        **{name: shares.get(name) for name in ("share", "low", "high")},
        "sample_size": lines,
    }


def _courses(points: list[Row], rows: Rows) -> Chart:
    """A panel for each sense, and a row for each sense and group."""
    places = _places({point["bucket"]: point["sample_size"] for point in points}, rows.groups)
    order = {bucket: i for i, bucket in enumerate(places)}
    points.sort(key=lambda point: (point["sense"], order[point["bucket"]]))
    bars: dict[str, list[Bar]] = {}
    for i, point in enumerate(points):
        look = Look.THIN if point["sample_size"] < FEW_CONTEXTS else Look.PLAIN
        bar = Bar(order[point["bucket"]], i, point["share"], _interval(point), look)
        bars.setdefault(_sense_name(point), []).append(bar)
    panels = tuple(Panel(_SHARE, tuple(own), name, True) for name, own in bars.items())
    drawn = _with_years(pl.DataFrame(points, infer_schema_length=None), rows.groups)
    notes = (_statement(rows),)
    return Chart(_axis(rows.groups), tuple(places.values()), panels, notes, False, drawn)


def _axis(groups: Groups) -> str:
    return f"{'years' if groups.are_periods else groups.name} (n = lines in the sample)"


def _places(sizes: dict[Any, int], groups: Groups) -> dict[Any, Place]:
    """In the order of time, unless they are numbers that are not periods. Those with no date are last."""
    buckets = list(sizes)
    if groups.are_periods or any(isinstance(bucket, str) for bucket in buckets):
        buckets.sort(key=lambda bucket: (bucket not in groups.spans, groups.spans.get(bucket)))
    return {bucket: _place(bucket, sizes[bucket], groups) for bucket in buckets}


def _place(bucket: Any, size: int, groups: Groups) -> Place:
    name, note = "not known" if bucket is None else as_text(bucket), f"n = {size:,}"
    if (years := groups.spans.get(bucket)) is None:
        return Place(name, note)
    span = "–".join(map(str, dict.fromkeys(years)))
    return Place(span, note, years) if groups.are_periods else Place(f"{name}, {span}", note)


def _with_years(frame: pl.DataFrame, groups: Groups) -> pl.DataFrame:
    spans = [groups.spans.get(bucket, (None, None)) for bucket in frame["bucket"]]
    years = pl.DataFrame(spans, {"first_year": pl.Int64, "last_year": pl.Int64}, orient="row")
    return frame.hstack(years)


CHARTS: dict[str | None, Callable[[pl.DataFrame, Rows], Chart | None]] = {
    "PARAPHRASE": partial(_words, "score", None),
    "RANK": partial(_words, "score", None),
    "SUBSTITUTES": partial(_words, "weight", None),
    "COLLOCATES": partial(_words, "logDice", "lines"),
    "KEYWORDS": partial(_words, "Welch’s t", "second"),
    "SENSES": _senses,
    "ENTRY": _entry,
    "CHANGE": _change,
    "CHANGES": _changes,
}
