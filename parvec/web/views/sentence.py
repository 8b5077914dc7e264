"""The paraphrases of a word in the visitor's own text."""

import unicodedata
from collections.abc import Iterator

from starlette.responses import Response

from parvec import ParvecError
from parvec.web import phrasing
from parvec.web.visit import Asked, Visit

LONGEST_TEXT = 2_000  # characters; it is all in the address
_PARAPHRASES, _LINES = 15, 25


def sentence(visit: Visit) -> Response:
    """`at` is where the chosen word starts, and `why` the paraphrase whose lines are shown."""
    text = unicodedata.normalize("NFC", " ".join(visit.text("text").split()))
    if len(text) > LONGEST_TEXT:
        hint = "paste only the sentence that has the word"
        raise ParvecError(f"the text has over {LONGEST_TEXT:,} characters", hint)
    tokens = visit.session.tokenize(text).select("start", "end").rows() if text else []
    words = {start: end for start, end in tokens if any(map(str.isalpha, text[start:end]))}
    start = visit.number("at", -1)
    paraphrases = lines = None
    if start in words:
        paraphrases = visit.ask(_statement(text, start, words[start]))
        lines = behind(visit, paraphrases)
    return visit.page(
        "sentence.html",
        text=text,
        longest=LONGEST_TEXT,
        stretches=list(_stretches(text, words)),
        chosen=start,
        paraphrases=paraphrases,
        lines=lines,
    )


def behind(visit: Visit, ranking: Asked) -> Asked | None:
    """The lines behind the word `why` of a ranking, or else behind its best."""
    if not ranking.rows:
        return None
    return visit.why(ranking, visit.text("why") or ranking.rows[0]["word"], _LINES)


def _statement(text: str, start: int, end: int) -> str:
    """The text's own brackets are made round, since square ones mark the word."""
    rounded = text.translate(str.maketrans("[]", "()"))
    marked = f"{rounded[:start]}[{text[start:end]}]{rounded[end:]}"
    asked = f"PARAPHRASE {phrasing.word(text[start:end])}"
    return phrasing.statement(asked, in_=phrasing.quoted(marked), top=_PARAPHRASES)


def _stretches(text: str, words: dict[int, int]) -> Iterator[tuple[str, int | None]]:
    """The whole text, in words with their starts and in what lies between them."""
    position = 0
    for start, end in words.items():
        yield text[position:start], None
        yield text[start:end], start
        position = end
    yield text[position:], None
