"""Makes the README's picture from the demo's store: run `parvec demo`, then `python -m docs.pictures`."""

import shutil
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import parvec
from tests.browser import chromium, serving

with TemporaryDirectory() as scratch:
    folder = shutil.copytree("parvec-store", Path(scratch) / "store")
    with parvec.connect(folder) as db, serving(folder) as site, chromium() as program:
        # The largest senses are named by their first substitutes.
        for sense, words in db.query("SENSES power").select("sense", "words").rows()[:3]:
            db.query(f"LABEL power SENSE {sense} AS ?", [words.partition(",")[0]])
        page = program.new_page(viewport={"width": 1100, "height": 740})
        page.set_default_timeout(0)
        page.goto(site.address.replace("/?", "/word?q=power&"))
        page.locator(".entry").wait_for()
        page.wait_for_load_state()
        picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
picture.quantize(128).save(Path(__file__).with_name("browser.png"), optimize=True)
