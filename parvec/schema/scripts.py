"""The SQL that turns a store's files into views and macros."""

import re
from functools import cache
from importlib.resources import files

from parvec.schema.tables import CLASSES, DRAWN, EXCERPTS, PHRASE_STEP, PMI_STEPS

COMMIT = ("files", "defaults")  # run again for each commit
# What nearly every statement needs, then what is loaded only when a statement may use it.
CORE = ("constants", "views", "vectors", "equations", "paraphrase", "blend")
TEXT = ("documents", "text", "sampling")
FURTHER = (
    *(*TEXT, "similarity", "windows", "clusters", "latent"),
    *("content", "labels", "senses", "screen", "pseudo_words", "corpus", "entry"),
)

VIEWS = (
    *("documents", "sentences", "words", "contexts", "substitutes"),
    *("inventory", "senses", "labels", "lost_labels", "steps"),
)

_CONSTANTS = {
    "{PMI_STEPS}": str(PMI_STEPS),
    "{PHRASE_STEP}": str(PHRASE_STEP),
    "{CLASSES}": str(CLASSES),
    "{DRAWN}": DRAWN,
    "{EXCERPTS}": EXCERPTS,
}


@cache
def script(name: str) -> str:
    text = files(__package__).joinpath(f"{name}.sql").read_text(encoding="utf-8")
    for placeholder, value in _CONSTANTS.items():
        text = text.replace(placeholder, value)
    return text


@cache
def _further_names() -> frozenset[str]:
    text = "".join(map(script, FURTHER))
    return frozenset(re.findall(r"CREATE OR REPLACE TEMP (?:MACRO|VIEW) (\w+)", text))


@cache
def macro_names() -> frozenset[str]:
    return frozenset(re.findall(r"CREATE OR REPLACE TEMP MACRO (\w+)", open_script()))


def is_core(sql: str) -> bool:
    """Whether some SQL names no view or macro beyond those of the core scripts."""
    return _further_names().isdisjoint(re.findall(r"\w+", sql.lower()))


def open_script() -> str:
    """The `open.sql` that each store holds for other DuckDB clients."""
    return "\n".join(map(script, ("open", *COMMIT, *CORE, *FURTHER)))
