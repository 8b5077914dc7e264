"""Splits a passage into sentences."""

import sentencex

from parvec.text.languages import language_of

MAX_SENTENCE = 100_000  # characters
# The splitter keeps a quotation whole, so one stray quotation mark can swallow pages. It is never
# shown more than this at once, which also keeps its time linear.
_WINDOW = 8_000
# The splitter has no rules for Norwegian, which shares its abbreviations with Danish.
_RULES_OF = dict.fromkeys(("no", "nb", "nn"), "da")


def split_sentences(text: str, language: str | None) -> list[str]:
    """The sentences of `text`, each with the white space that follows it."""
    language = language or language_of(text)
    language = _RULES_OF.get(language, language)
    if len(text) <= _WINDOW:
        return list(sentencex.segment(language, text))
    sentences: list[str] = []
    unfinished = ""
    for start in range(0, len(text), _WINDOW):
        window = unfinished[-_WINDOW:] + text[start : start + _WINDOW]
        found = sentencex.segment(language, window)
        if "".join(found) != window:  # it drops stretches that are only white space
            found = _cut_at(window, found)
        found[0] = unfinished[:-_WINDOW] + found[0]
        *finished, unfinished = found
        sentences += finished
        if len(unfinished) > MAX_SENTENCE:
            break  # the caller refuses it
    return [*sentences, unfinished]


def _cut_at(text: str, sentences: list[str]) -> list[str]:
    starts, position = [], 0
    for sentence in sentences:
        position = text.index(sentence, position)
        starts.append(position)
        position += len(sentence)
    return [text[a:b] for a, b in zip([0, *starts[1:]], [*starts[1:], len(text)], strict=True)]
