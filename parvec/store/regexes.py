"""Regular expressions that know every alphabet. In DuckDB's own, `\\w`, `\\d` and `\\b` are ASCII."""

import pyarrow as pa

from parvec.store.engine import Connection


def full_match(texts: pa.Array, regex: str) -> pa.Array:
    """Raises ValueError for what is no regular expression. Its time is linear in the texts."""
    import polars as pl

    try:
        pl.Series([""]).str.contains(regex)  # or "a)|(b" would be one, within our brackets
        return pl.Series(texts, dtype=pl.String).str.contains(f"^(?:{regex})$").to_arrow()
    except pl.exceptions.ComputeError as error:
        lines = (line for line in str(error).splitlines()[::-1] if "error: " in line)
        raise ValueError(next(lines, str(error)).rpartition("error: ")[2]) from None


def define_full_match(connection: Connection) -> None:
    """`_full_match(text, regex)`, for a regex that is the same in every row."""
    text = connection.sqltype("VARCHAR")
    connection.create_function(
        "_full_match",
        lambda texts, regexes: full_match(texts, regexes[0].as_py() if len(regexes) else ""),
        [text, text],
        connection.sqltype("BOOLEAN"),
        type="arrow",  # type: ignore[call-overload]
        null_handling="special",
    )
