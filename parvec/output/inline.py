"""A chart's SVG as part of an HTML page."""

from collections.abc import Callable
from xml.etree import ElementTree

from markupsafe import Markup

from parvec.escapes import visible
from parvec.output.charts import Chart, Row
from parvec.output.drawing import drawn

_PIXELS_A_POINT = 1.6


def inline_svg(chart: Chart, link: Callable[[Row], str] | None = None) -> Markup:
    """`link` gives the address of one of the chart's `rows`, to which its bar then leads.

    Styles become attributes, since the page's policy allows no inline style.
    """
    root = ElementTree.fromstring(drawn(chart, "svg"))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        rules = (rule.partition(":") for rule in element.attrib.pop("style", "").split(";"))
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
        element.attrib |= {name.strip(): value.strip() for name, _, value in rules if value}
    for unwanted in [*root.findall("metadata"), *root.findall("defs[style]")]:
        root.remove(unwanted)
    width = float(root.attrib.pop("width").removesuffix("pt"))
    del root.attrib["height"]
    root.attrib |= {"class": "chart", "width": f"{width * _PIXELS_A_POINT:.0f}"}
    root.attrib |= {"role": "group", "aria-label": f"Chart of {visible(chart.notes[-1])}"}
    _describe_bars(root, chart, link)
    return Markup(ElementTree.tostring(root, "unicode"))


def _describe_bars(
    root: ElementTree.Element, chart: Chart, link: Callable[[Row], str] | None
) -> None:
    groups = {group.attrib.pop("id", None): group for group in root.iter("g")}
    rows = chart.rows.to_dicts()
    for i, panel in enumerate(chart.panels):
        for j, bar in enumerate(panel.bars):
            if bar.value is None or (group := groups.get(f"bar-{i}-{j}")) is None:
                continue
            place = chart.places[bar.place]
            value = f"{bar.value:.1%}" if panel.is_share else f"{bar.value:,.4f}"
            ElementTree.SubElement(group, "title").text = visible(f"{place.label}: {value}")
            group.set("class", "bar")
            if link:
                group.tag = "a"
                group.set("href", link(rows[bar.row]))
