"""Makes the README's pictures from the demo's store: run `parvec demo`, then `python -m docs.pictures`.

Name some of them to make only those.
"""

import os
import shutil
import sys
from contextlib import contextmanager
from html import escape
from io import BytesIO
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import parvec
from tests.browser import chromium, serving
from tests.terminal import Terminal

DOCS = Path(__file__).parent
ASKED = {
    'PARAPHRASE right IN "Every citizen has the right to vote" TOP 3': "█",
    'PARAPHRASE power IN "Congress has the power to tax" TOP 4': "authority",
    "CONTEXTS power FITTING energy SHOW year TOP 4": "context_id",
}
COLOURS = {"blue": "#82aaff", "green": "#a5d6a7", "brown": "#ffd54f", "cyan": "#4dd0e1"}
COLOURS |= {"magenta": "#ce93d8", "brightblack": "#8a9399"}
ROBERTA = "FacebookAI/roberta-base"
WIDTH, HEIGHT = 8.4, 19  # of a character


def prompt():
    repl = Terminal(PARVEC_HISTORY=os.devnull)
    for statement, shown in ASKED.items():
        repl.ask(statement, shown)
    screen = repl.screen
    rows = range(
        next(y for y, line in enumerate(screen.display) if "parvec>" in line), screen.cursor.y
    )
    size = f'width="{screen.columns * WIDTH + 24:.0f}" height="{len(rows) * HEIGHT + 20}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="14">'
    ]
    parts.append(f'<rect {size} rx="8" fill="#1e2528"/>')
    for number, y in enumerate(rows, 1):
        cells = ((x, screen.buffer[y][x]) for x in range(screen.columns))
        for (blank, colour, bold), run in groupby(
            cells, lambda c: (c[1].data == " ", c[1].fg, c[1].bold)
        ):
            if not blank:
                columns, characters = zip(*run, strict=True)
                places = " ".join(f"{12 + x * WIDTH:.0f}" for x in columns)
                style = f'fill="{COLOURS.get(colour, "#e6e6e6")}"' + ' font-weight="bold"' * bold
                text = escape("".join(cell.data for cell in characters))
                parts.append(f'<text x="{places}" y="{5 + number * HEIGHT}" {style}>{text}</text>')
    (DOCS / "repl.svg").write_text("\n".join([*parts, "</svg>\n"]), encoding="utf-8")
    repl.leave()


@contextmanager
def masked_copy():
    with TemporaryDirectory() as folder:
        copy = shutil.copytree("parvec-store", Path(folder) / "store")
        with parvec.connect(copy) as db:
            if ROBERTA not in dict(db.info().rows())["model"]:
                db.ingest(retrain=True, lm=ROBERTA)
            yield db, copy


def change():
    with masked_copy() as (db, _):
        statement = "CHANGE power BY year // 50 * 50 AGAINST (year < 1850) INTO ?"
        db.query(statement, [str(DOCS / "change.png")])


def browser():
    """The largest senses are named by their first substitutes."""
    with masked_copy() as (db, folder), serving(folder) as site, chromium() as program:
        for sense, words in db.query("SENSES power").select("sense", "words").rows()[:3]:
            db.query(f"LABEL power SENSE {sense} AS ?", [words.partition(",")[0]])
        page = program.new_page(viewport={"width": 1100, "height": 740})
        page.set_default_timeout(0)
        page.goto(site.address.replace("/?", "/word?q=power&"))
        page.locator(".entry").wait_for()
        page.wait_for_load_state()
        picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(128).save(DOCS / "browser.png", optimize=True)


for picture in (prompt, change, browser):
    if picture.__name__ in sys.argv[1:] or not sys.argv[1:]:
        picture()
