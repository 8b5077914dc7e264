"""The settings of WITH. Their defaults are in schema/defaults.sql."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from parvec.errors import UsageError, unknown
from parvec.query.syntax import Setting, Typed


class _Kind(NamedTuple):
    expected: str
    read: Callable[[str], Any]  # gives None, or raises, for a wrong value
    choices: tuple[str, ...] = ()


def _choice(*choices: str) -> _Kind:
    return _Kind(" or ".join(choices), lambda text: text if text in choices else None, choices)


def _number(least: float, most: float, kind: type = float) -> _Kind:
    def read(text: str) -> Any:
        return value if math.isfinite(value := kind(text)) and least <= value <= most else None

    return _Kind(f"a {'whole ' if kind is int else ''}number from {least:,} to {most:,}", read)


def _fraction(text: str) -> Decimal | None:
    value = Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    return value if Decimal("1e-12") <= value <= 1 else None


_BOOLEAN = _Kind("true or false", {"true": True, "false": False}.get, ("true", "false"))
_WEIGHT = _number(-1000, 1000)
_WINDOW = _Kind(
    'a number of words, or "sentence"',
    lambda text: 0 if text == "sentence" else _number(1, 1000, int).read(text),
    ("sentence",),
)


class Definition(NamedTuple):
    kind: _Kind
    meaning: str
    needs: str  # where it has an effect
    shown: str | None = None  # SQL for its default, if that is more than its variable


QUERY_FILLERS = 1_000
_VECTORS = "questions that weigh substitute vectors"
_SENTENCES = "PARAPHRASE and RANK in a sentence, by equation 4"
_BLEND = "the default method in a new sentence, with a masked model"

SETTINGS = {
    "weights": Definition(_choice("ppmi", "cond"), "PPMI, or plain probabilities", _VECTORS),
    "shift": Definition(_WEIGHT, "subtracted from PMI", f"{_VECTORS}, with weights = ppmi"),
    "nearest": Definition(
        _Kind("a share such as 5% or 0.05", _fraction),
        "use only this share of the contexts, the most similar",
        _SENTENCES,
        "100 * getvariable('_nearest') || '%'",
    ),
    "sharpen": Definition(_number(0, 1000), "similarities are raised to this power", _SENTENCES),
    "include_query": Definition(_BOOLEAN, "the sentence's own vector takes part", _SENTENCES),
    "reliable": Definition(
        _BOOLEAN,
        "skip contexts whose own word is not among their fillers",
        "questions that weigh a word's stored vectors",
    ),
    "keep_target": Definition(_BOOLEAN, "the word and its forms stay in its vectors", _VECTORS),
    "corpus_only": Definition(
        _BOOLEAN, "answer only with words that the corpus has", "PARAPHRASE, RANK and SUBSTITUTES"
    ),
    "opposites": Definition(
        _BOOLEAN,
        "masked models: words that seem the target's opposites may be answers",
        "PARAPHRASE, RANK and SUBSTITUTES",
    ),
    "corpus_weight": Definition(_WEIGHT, "masked models: the weight of equation 4", _BLEND),
    "masked_weight": Definition(
        _WEIGHT, "masked models: the weight of fit with the word hidden", _BLEND
    ),
    "echo_weight": Definition(
        _WEIGHT, "masked models: the same, as an alternative to the word", _BLEND
    ),
    "likeness_weight": Definition(
        _WEIGHT, "masked models: the weight of nearness to the target", _BLEND
    ),
    "closeness_weight": Definition(
        _WEIGHT, "masked models: the same, once the word is in the slot", _BLEND
    ),
    "window": Definition(
        _WINDOW,
        "bow, cbow, nmf, lda, COLLOCATES: the words on each side that count",
        "COLLOCATES, and bow, cbow, nmf and lda in a sentence",
        "concat(getvariable('_window'), '; ', getvariable('_latent_window'), ' for nmf and lda; ', "
        "getvariable('_collocate_window'), ' for COLLOCATES')",
    ),
    "terms": Definition(
        _choice("tf", "tfidf"),
        "bow, cbow: how those words are weighted",
        "bow and cbow, in a sentence",
    ),
    "combine": Definition(
        _choice("sum", "product"),
        "nmf, lda: how several context words combine",
        "nmf and lda, in a sentence",
    ),
    "similarity": Definition(
        _choice("dot", "cosine", "js"),
        "nmf, lda, lsa: how vectors are compared",
        "comparing words by nmf, lda or lsa",
    ),
    "k": Definition(
        _number(1, 100, int),
        "SENSES: the number of senses",
        "a word's own senses, in SENSES and after SENSE",
        "'chosen'",
    ),
    "contexts": Definition(
        _number(1, 10**9, int),
        "the lines that are drawn; with BY or sides, from each",
        "statements that rest on a sample of a word's lines",
    ),
    "side": Definition(
        _choice("left", "right", "both"), "COLLOCATES: the side of the word to count", "COLLOCATES"
    ),
    "min_count": Definition(
        _number(1, 10**9, int),
        "COLLOCATES, KEYWORDS: the least count of a listed word",
        "COLLOCATES and KEYWORDS",
    ),
    "query_fillers": Definition(
        _number(1, 100_000, int),
        "files of items: the length of their vectors",
        "files of items whose vectors the model makes",
        str(QUERY_FILLERS),
    ),
    "min_contexts": Definition(
        _number(1, 10**9, int), "CHANGES: the fewest contexts on each side", "CHANGES"
    ),
    "screen": Definition(
        _number(1, 10**9, int),
        "CHANGES: how many words are compared in full",
        "CHANGES without a list of words",
    ),
    "names": Definition(
        _BOOLEAN, "CHANGES: names and numbers are compared too", "CHANGES without a list of words"
    ),
    "unit": Definition(
        _Kind("the name of a metadata field", lambda text: text or None),
        "CHANGE, CHANGES: documents that share this field count as one",
        "CHANGE and CHANGES",
        "'author'",
    ),
}

LISTING = ("corpus_only", "opposites")  # of every method
WEIGHING = ("weights", "shift", "reliable", "keep_target")
AVERAGING = ("nearest", "sharpen", "include_query")
# In the order in which `fit_with` takes them.
BLENDING = ("corpus_weight", "masked_weight", "echo_weight", "likeness_weight", "closeness_weight")


def read_settings(given: Iterable[Setting], allowed: Sequence[str]) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for setting in given:
        key = setting.name.text.lower()
        if key not in SETTINGS:
            raise unknown("setting", setting.name.text, SETTINGS, setting.name.span)
        if key not in allowed:
            hint = f"it is for {SETTINGS[key].needs}"
            raise UsageError(f'the setting "{key}" does not apply here', hint, setting.name.span)
        if key in chosen:
            raise UsageError(f'the setting "{key}" is given twice', "keep one", setting.name.span)
        chosen[key] = _read(key, setting)
    return chosen


def _read(key: str, setting: Setting) -> Any:
    kind = SETTINGS[key].kind
    try:
        value = kind.read(str(setting.value).strip().lower())
    except (ValueError, ArithmeticError):
        value = None
    if value is None:
        raise UsageError(
            f'{key} cannot be "{setting.value}"', f"it takes {kind.expected}", setting.span
        )
    return value


def as_settings(values: Mapping[str, Any]) -> list[Setting]:
    """Keyword arguments as the settings of a statement."""
    return [Setting(Typed(name), value) for name, value in values.items()]
