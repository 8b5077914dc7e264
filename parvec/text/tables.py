"""Tables and lists as spreadsheets save them: any delimiter, titles, empty rows, other capitals."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from parvec.text.files import MAX_LINE, Source

_DELIMITERS = ",\t;|"
_HEADER_WITHIN = 50  # lines

Row = tuple[int, list[str]]


def column_name(header: str) -> str:
    return re.sub(r"\s+", "_", header.strip().lower())


def rows(source: Source, delimiter: str) -> Iterator[Row]:
    """The line number and trimmed cells of every row that is not empty."""
    # Spreadsheets quote the cells of tab-separated files, but most programs do not.
    quoted = delimiter != "\t" or _quotes_pair_up(source)
    csv.field_size_limit(MAX_LINE)
    reader = csv.reader(
        (line + "\n" for _, line in source.lines()),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise source.error(f"a quoted cell is broken ({error})", number) from error


def _quotes_pair_up(source: Source) -> bool:
    csv.field_size_limit(MAX_LINE)
    try:
        for _ in csv.reader((line for _, line in source.lines()), delimiter="\t", strict=True):
            pass
    except csv.Error:
        return False
    return True


def commonest_delimiter(source: Source) -> str:
    """For a table that may have no header: the delimiter that most of its first lines hold."""
    head = [line for _, line in islice(source.lines(), _HEADER_WITHIN)]
    return max("\t;,| ", key=lambda delimiter: sum(delimiter in line for line in head))


@dataclass
class Table:
    """A delimited file whose header names the columns that its reader needs."""

    source: Source
    delimiter: str
    header_line: int
    names: list[str]

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        for number, cells in rows(self.source, self.delimiter):
            if number <= self.header_line or list(map(column_name, cells)) == self.names:
                continue
            if any(cells[len(self.names) :]):
                raise self.source.error(
                    f"the row has {len(cells)} cells, but the header has {len(self.names)}",
                    number,
                    f"put quotes around a cell that holds {self.delimiter!r}",
                )
            named = zip(self.names, cells, strict=False)
            yield number, {name or f"column_{i}": c for i, (name, c) in enumerate(named, 1) if c}


def find_table(source: Source, needed: Sequence[str], hint: str | None = None) -> Table:
    head = list(islice(source.lines(), _HEADER_WITHIN))
    wanted = set(map(column_name, needed))
    usual = "\t" if source.suffix in (".tsv", ".tab") else ","
    found = [
        Table(source, delimiter, number, names)
        for number, line in head
        for delimiter in usual + _DELIMITERS
        if wanted <= set(names := _header(line, delimiter))
    ]
    if not found:
        first = next((line for _, line in head if line.strip()), "")
        raise source.error(
            f"found no header with the column {' and '.join(needed)}; it starts {first[:80]!r}",
            hint=hint,
        )
    table = max(found, key=lambda table: sum(map(bool, table.names)))
    for name in filter(None, table.names):
        if table.names.count(name) > 1:
            raise source.error(f'two columns are named "{name}"', table.header_line)
    return table


def _header(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
    return [column_name(cell) for cell in cells]


def read_word_list(source: Source) -> list[str]:
    """The first cell of each row, or the column headed "word" if the file has one."""
    delimiter = commonest_delimiter(source).replace(" ", "\t")  # a space is part of a phrase
    table = [cells for _, cells in rows(source, delimiter)]
    column = 0
    for index, cells in enumerate(table[:_HEADER_WITHIN]):
        names = [column_name(cell) for cell in cells]
        # In a list of one column, "word" below the first row is simply one of the words.
        if "word" in names and (
            sum(map(bool, names)) > 1 or (index == 0 and source.suffix in (".csv", ".tsv"))
        ):
            table, column = table[index + 1 :], names.index("word")
            break
    words = [cells[column] for cells in table if len(cells) > column and cells[column]]
    if not words:
        raise source.error("the list has no words")
    return words


def parse_number(source: Source, cell: str, line: int) -> float:
    """A finite number, with a decimal point or comma."""
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", cell):
        raise source.error(f"{cell!r} is not a number", line)
    return float(cell.replace(",", "."))


def tab_cells(line: str) -> list[str]:
    """The cells of a line whose text is tokenised, so that a quotation mark may stand alone in it.

    A cell is unquoted only if it is quoted as a spreadsheet does it.
    """
    cells = [cell.strip(" ") for cell in line.strip("\t ").split("\t")]
    return [
        cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?! )([^"]|"")+"', cell) else cell
        for cell in cells
    ]
