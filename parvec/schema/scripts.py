"""The SQL that turns a store's files into views and macros."""

from functools import cache
from importlib.resources import files

from parvec.schema.tables import CLASSES, PHRASE_STEP, PMI_STEPS

COMMIT = ("files",)  # run again for each commit
# What nearly every statement needs, then what is loaded only when a statement may use it.
CORE = ("constants", "views", "vectors", "paraphrase")
TEXT = ("documents", "text")
FURTHER = (*TEXT, "similarity", "windows", "rankings", "latent", "senses", "change")

_CONSTANTS = {
    "{PMI_STEPS}": str(PMI_STEPS),
    "{PHRASE_STEP}": str(PHRASE_STEP),
    "{CLASSES}": str(CLASSES),
}


@cache
def script(name: str) -> str:
    text = files(__package__).joinpath(f"{name}.sql").read_text(encoding="utf-8")
    for placeholder, value in _CONSTANTS.items():
        text = text.replace(placeholder, value)
    return text


def open_script() -> str:
    """The `open.sql` that each store holds for other DuckDB clients."""
    return "\n".join(map(script, ("open", *COMMIT, *CORE, *FURTHER)))
