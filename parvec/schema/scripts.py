"""The SQL that turns a store's files into views and macros."""

from functools import cache
from importlib.resources import files

# What nearly every statement needs, then what is loaded only when a statement may use it.
CORE = ("views", "vectors", "paraphrase")
TEXT = ("documents", "text")
FURTHER = (*TEXT, "similarity", "windows", "rankings", "latent", "senses", "change")


@cache
def script(name: str) -> str:
    return files(__package__).joinpath(f"{name}.sql").read_text(encoding="utf-8")


def open_script() -> str:
    """The `open.sql` that each store holds for other DuckDB clients."""
    return "\n".join(map(script, ("open", "files", *CORE, *FURTHER)))
