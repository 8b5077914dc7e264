"""Another package adds a kind of model, as the manual shows."""

import re
import sys
import tomllib
from pathlib import Path

import pytest

import parvec
from parvec import ParvecError

MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")


@pytest.fixture
def install(tmp_path, monkeypatch):
    def with_code(code):
        declared = tomllib.loads(re.search(r"(?s)```toml\n(.*?)```", MANUAL)[1])
        ((group, entries),) = declared["project"]["entry-points"].items()
        (record := tmp_path / "site/my_package-1.dist-info").mkdir(parents=True)
        (record / "METADATA").write_text("Metadata-Version: 2.1\nName: my-package\nVersion: 1\n")
        lines = [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
        (record / "entry_points.txt").write_text("\n".join(lines))
        (tmp_path / "site/my_package.py").write_text(f"import parvec\n{code}")
        monkeypatch.syspath_prepend(tmp_path / "site")

    yield with_code
    sys.modules.pop("my_package", None)


@pytest.mark.parametrize("lazy", [True, False])
def test_the_manuals_model_is_built_stored_and_asked(install, ingested, tmp_path, lazy):
    install(re.search(r"(?s)```python\n(class Alliteration.*?)```", MANUAL)[1])
    text = "The big coach left. A bus brought bread."
    db = ingested(files={"a.txt": text}, lm="alliteration", lazy=lazy)
    found = db.paraphrase("coach", "A blue coach left.")
    assert set(found["word"]) == {"big", "bus", "brought", "bread"}
    assert db.check().is_empty()

    sys.path.remove(str(tmp_path / "site"))
    with parvec.connect(db._folder) as without, pytest.raises(ParvecError, match="install the"):
        without.paraphrase("coach", "A blue coach left.")


def test_a_broken_package_is_named(install, ingested):
    install("AlliterationKind = 3")
    with pytest.raises(ParvecError, match="my_package:AlliterationKind"):
        ingested(files={"a.txt": "The coach left."}, lm="alliteration")
    assert len(ingested("a.txt").query("FROM sentences")) == 1
