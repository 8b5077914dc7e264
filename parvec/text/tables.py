"""Tables and lists as spreadsheets save them: any delimiter, titles, empty rows, other capitals."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from parvec.progress import counted, log
from parvec.text.files import MAX_LINE, Source

_DELIMITERS = ",\t;|"
HEADER_WITHIN = 50  # lines
TITLES = "titles above headers"  # a rule under which words are left out

Row = tuple[int, list[str]]


def column_name(header: str) -> str:
    return "_".join(header.lower().split())


def rows(source: Source, delimiter: str) -> Iterator[Row]:
    """The line number and trimmed cells of every row that is not empty."""
    # Spreadsheets quote the cells of tab-separated files, but most programs do not.
    quoted = delimiter != "\t" or _has_quoted_cells(source)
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


def _has_quoted_cells(source: Source) -> bool:
    """Whether a tab-separated file's quotation marks pair up, and no pair spans whole rows."""
    csv.field_size_limit(MAX_LINE)
    tabs: set[int] = set()  # how many each line of the current row has

    def lines() -> Iterator[str]:
        for _, line in source.lines():
            if line.strip():
                tabs.add(line.count("\t"))
            yield line + "\n"

    try:
        for cells in csv.reader(lines(), delimiter="\t", strict=True):
            spans_lines = any("\n" in cell for cell in cells)
            if spans_lines and len(tabs) == 1 and min(tabs) >= max(len(cells) - 1, 1):
                return False
            tabs.clear()
    except csv.Error:
        return False
    return True


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether the further lines of a cell all begin as its own row does, with a number."""
    if len(cells) < 2 or not cells[0].isdigit():
        return False
    further = [line for cell in cells for line in cell.split("\n")[1:] if line]
    return bool(further) and all(re.match(rf"\d+[{delimiter}]", line) for line in further)


def commonest_delimiter(source: Source) -> str:
    """For a table that may have no header: the delimiter that most of its first lines hold."""
    head = [line for _, line in islice(source.lines(), HEADER_WITHIN)]
    return max("\t;,| ", key=lambda delimiter: sum(delimiter in line for line in head))


@dataclass(frozen=True)
class Header:
    line: int
    names: list[str]
    delimiter: str = ""

    @property
    def width(self) -> int:
        """Up to the last column that has a name."""
        return max(index for index, name in enumerate(self.names, 1) if name)


def first_plausible(source: Source, candidates: Sequence[Header]) -> Header:
    """The header, among rows that name the wanted columns: the first that is as wide as any.

    A title may hold such a name but is narrower, and a row of data may hold one but comes later.
    """
    header = max(candidates, key=lambda candidate: candidate.width)
    for name, count in Counter(filter(None, header.names)).items():
        if count > 1:
            raise source.error(f'two columns are named "{name}"', header.line)
    return header


@dataclass
class Table:
    """A delimited file whose header names the columns that its reader needs."""

    source: Source
    delimiter: str
    header_line: int
    names: list[str]
    above: list[str]  # the lines before the header

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        for number, cells in rows(self.source, self.delimiter):
            if number <= self.header_line or repeats_header(cells, self.names):
                continue
            if any(cells[len(self.names) :]):
                raise self.source.error(
                    f"the row has {len(cells)} cells, but the header has {len(self.names)}",
                    number,
                    f"put quotes around a cell that holds {self.delimiter!r}",
                )
            named = zip(self.names, cells, strict=False)
            yield number, {name or f"column_{i}": c for i, (name, c) in enumerate(named, 1) if c}

    def warn_of_doubts(self) -> None:
        """Names what is valid, but may well be rows that were taken for something else."""
        full, header_cells = 0, sum(map(bool, self.names))
        for number, cells in rows(self.source, self.delimiter):
            if number < self.header_line:
                full += sum(map(bool, cells)) >= max(header_cells, 2)
            elif _swallows_rows(cells, self.delimiter):
                log.warning(
                    "%s, line %d: a quote opens a cell that runs over what look like further rows; "
                    "if they are rows, double the quote and put the cell in quotes",
                    self.source.name,
                    number,
                )
                break
        if full:
            log.warning(
                "%s: took line %d for the header, and left out %s above it",
                self.source.name,
                self.header_line,
                counted(full, "row"),
            )


def repeats_header(cells: Iterable[object], names: list[str]) -> bool:
    pairs = zip_longest(cells, names, fillvalue="")
    return all(column_name(str(cell)) == name for cell, name in pairs)


def find_table(
    source: Source,
    needed: Sequence[str],
    hint: str | None = None,
    having: Callable[[Iterable[bool]], bool] = all,
) -> Table:
    """The table under a header that has `all` of the needed columns, or `any`."""
    csv.field_size_limit(MAX_LINE)
    head = [line + "\n" for _, line in islice(source.lines(), HEADER_WITHIN)]
    wanted = list(map(column_name, needed))
    usual = "\t" if source.suffix in (".tsv", ".tab") else ","
    candidates = [
        header
        for delimiter in dict.fromkeys(usual + _DELIMITERS)
        for header in _headers(head, delimiter)
        if having(name in header.names for name in wanted)
    ]
    if not candidates:
        first = next((line.strip() for line in head if line.strip()), "")
        names = (" and " if having is all else " or ").join(needed)
        raise source.error(
            f"found no header with the column {names}; it starts {first[:80]!r}", hint=hint
        )
    # A row of text, cut at commas that are not the table's delimiter, can be wider than its header.
    earliest = min(candidates, key=lambda header: (header.line, -header.width))
    if earliest.width > 1:
        candidates = [header for header in candidates if header.delimiter == earliest.delimiter]
    header = first_plausible(source, sorted(candidates, key=lambda header: header.line))
    return Table(source, header.delimiter, header.line, header.names, head[: header.line - 1])


def _headers(head: list[str], delimiter: str) -> Iterator[Header]:
    """Each row as if it were the header. A cell may have several lines."""
    for index in range(len(head)):
        cells = next(csv.reader(head[index:], delimiter=delimiter, skipinitialspace=True))
        yield Header(index + 1, [column_name(cell) for cell in cells], delimiter)


def read_word_list(source: Source) -> list[str]:
    """The first cell of each row, or the column headed "word" if the file has one."""
    delimiter = commonest_delimiter(source).replace(" ", "\t")  # a space is part of a phrase
    table = [cells for _, cells in rows(source, delimiter)]
    column = 0
    for index, cells in enumerate(table[:HEADER_WITHIN]):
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
