"""CoNLL-U, and CoNLL-U Plus, which names its own columns."""

import re
from collections.abc import Iterator
from typing import Any

from parvec.text.documents import Document, ReadOptions, number_or_text
from parvec.text.files import Source
from parvec.text.sentences import MAX_SENTENCE
from parvec.text.tagged import Entry, Sentence, Word, composed_lines, documents_of, word_of

_Row = dict[str, str]
_COLUMNS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC".split()
_ID = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")


def read_conllu(source: Source, options: ReadOptions) -> Iterator[Document]:
    return documents_of(_entries(source))


def _entries(source: Source) -> Iterator[Entry]:
    document, metadata, columns = 0, dict[str, Any](), _COLUMNS
    rows: list[_Row] = []
    written, first_line = None, 1
    for number, line in composed_lines(source):
        # Where FORM is the first column, a token's line may start with "#" too.
        is_comment = line.startswith("#") and (columns[0] == "ID" or "\t" not in line.rstrip())
        row = _row(line, columns, source, number) if line.strip() and not is_comment else None
        if rows and (not line.strip() or _starts_anew(row, rows[-1], line)):
            yield Entry(document, metadata, _sentence(rows).passage(first_line, written))
            rows, written = [], None
        if row:
            if not rows:
                first_line = number
            if len(rows) > MAX_SENTENCE:
                raise source.error(f"a sentence has over {MAX_SENTENCE:,} tokens", number)
            rows.append(row)
        elif is_comment:
            key, _, value = (part.strip() for part in line[1:].partition("="))
            if key.startswith("newdoc"):
                document, metadata = document + 1, {"id": value} if value else {}
            elif key.startswith("meta::"):
                metadata = metadata | {key.removeprefix("meta::"): number_or_text(value)}
            elif key == "text":
                written = value
            elif key == "global.columns":
                columns = value.upper().split()
                if "FORM" not in columns:
                    raise source.error("global.columns has no FORM, so there is no text", number)


def _row(line: str, columns: list[str], source: Source, number: int) -> _Row:
    cells = [cell.strip() for cell in line.rstrip("\t").split("\t")]
    row = dict(zip(columns, cells, strict=False))
    if len(cells) != len(columns) or not row["FORM"] or not _ID.fullmatch(row.get("ID", "1")):
        raise source.error(
            f"a CoNLL-U token needs {len(columns)} tab-separated fields: {' '.join(columns)}",
            number,
            'name other columns in a first line such as "# global.columns = ID FORM LEMMA UPOS"',
        )
    return row


def _starts_anew(row: _Row | None, previous: _Row, line: str) -> bool:
    """Whether a sentence starts here, though the empty line before it is missing."""
    if row is None:
        return line[1:].lstrip().startswith(("newdoc", "sent_id", "text ="))
    is_first = row.get("ID", "").partition("-")[0] == "1"
    return is_first and not previous.get("ID", "").startswith(("1-", "0"))


def _sentence(rows: list[_Row]) -> Sentence:
    sentence = Sentence()
    for token, *parts in _written_tokens(rows):
        sentence.add(token["FORM"], [_word(row) for row in parts or [token]])
        if any("SpaceAfter=No" in row.get("MISC", "") for row in (token, *parts[-1:])):
            sentence.glue()
    return sentence


def _written_tokens(rows: list[_Row]) -> list[list[_Row]]:
    """Each token's row, followed by those of its words if it is a multiword token."""
    tokens: list[list[_Row]] = []
    covered = range(0)
    for row in rows:
        index = row.get("ID", "0")
        first, is_range, last = index.partition("-")
        if "." in index:  # an empty node, which is not in the text
            continue
        if not is_range and int(first) in covered:
            tokens[-1].append(row)
        else:
            tokens.append([row])
            covered = range(int(first), int(last) + 1) if is_range else range(0)
    return tokens


def _word(row: _Row) -> Word:
    universal = row.get("UPOS", "_")
    tag = row.get("XPOS") if universal in ("", "_") else universal
    return word_of(row["FORM"], row.get("LEMMA"), tag)
