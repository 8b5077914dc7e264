"""The settings of WITH, and the methods of USING. Defaults live in the macros."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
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
    default: str  # SQL for what `.settings` shows


SETTINGS = {
    "weights": Definition(
        _choice("ppmi", "cond"), "PPMI, or plain probabilities", "getvariable('_weights')"
    ),
    "shift": Definition(_WEIGHT, "subtracted from PMI", "getvariable('_shift')"),
    "nearest": Definition(
        _Kind("a share such as 5% or 0.05", _fraction),
        "use only this share of the contexts, the most similar",
        "'100%'",
    ),
    "sharpen": Definition(
        _number(0, 1000), "similarities are raised to this power", "getvariable('_sharpen')"
    ),
    "include_query": Definition(_BOOLEAN, "the sentence's own vector takes part", "true"),
    "reliable": Definition(
        _BOOLEAN,
        "skip contexts whose own word is not among their fillers",
        "getvariable('_reliable')",
    ),
    "keep_target": Definition(_BOOLEAN, "the word and its forms stay in its vectors", "false"),
    "corpus_weight": Definition(
        _WEIGHT, "masked models: the weight of equation 4", "getvariable('_blend').corpus"
    ),
    "masked_weight": Definition(
        _WEIGHT,
        "masked models: the weight of fit with the word hidden",
        "getvariable('_blend').masked",
    ),
    "echo_weight": Definition(
        _WEIGHT,
        "masked models: the same, after a copy of the sentence",
        "getvariable('_blend').echo",
    ),
    "likeness_weight": Definition(
        _WEIGHT,
        "masked models: the weight of nearness to the target",
        "getvariable('_blend').likeness",
    ),
    "closeness_weight": Definition(
        _WEIGHT,
        "masked models: the same, once the word is in the slot",
        "getvariable('_blend').closeness",
    ),
    "window": Definition(
        _WINDOW, "bow, cbow, nmf, lda: the words on each side that count", "'8; 5 for nmf and lda'"
    ),
    "terms": Definition(
        _choice("tf", "tfidf"), "bow, cbow: how those words are weighted", "'tfidf'"
    ),
    "combine": Definition(
        _choice("sum", "product"), "nmf, lda: how several context words combine", "'sum'"
    ),
    "similarity": Definition(
        _choice("dot", "cosine", "js"), "nmf, lda, lsa: how vectors are compared", "'cosine'"
    ),
    "k": Definition(_number(1, 100, int), "SENSES: the number of senses", "'chosen'"),
    "shuffles": Definition(
        _number(1, 9999, int), "CHANGE: how often documents are shuffled", "199"
    ),
    "query_fillers": Definition(
        _number(1, 100_000, int), "files of items: the length of their vectors", "1000"
    ),
    "min_contexts": Definition(
        _number(1, 10**9, int), "CHANGES: the fewest contexts on each side", "20"
    ),
}

WEIGHING = ("weights", "shift", "reliable", "keep_target")
AVERAGING = ("nearest", "sharpen", "include_query")
BLENDING = ("corpus_weight", "masked_weight", "echo_weight", "likeness_weight", "closeness_weight")
_FAMILIES = {
    "default": (*WEIGHING, *AVERAGING, *BLENDING),
    "substitutes": (*WEIGHING, *AVERAGING),
    "window": (*WEIGHING, *AVERAGING, "window", "terms"),
    "clusters": AVERAGING,
    "latent": ("window", "combine", "similarity"),
}


@dataclass(frozen=True)
class Method:
    """A way to rank words, with the settings chosen for it."""

    name: str
    family: str
    meaning: str = ""
    trained: str | None = None  # what `parvec train` must have made
    settings: Mapping[str, Any] = field(default_factory=dict)
    in_context: bool = True

    def only(self, *names: str) -> dict[str, Any]:
        return {name: value for name, value in self.settings.items() if name in names}


_PAPER = {"weights": "ppmi", "shift": 2, "nearest": 1, "sharpen": 1}
_PAPER |= {"include_query": True, "reliable": True, "keep_target": True}
METHODS = {
    method.name: method
    for method in (
        Method("default", "default", "the best ranking for the store's kind of model"),
        Method("corpus", "substitutes", "equation 4 alone, with the store's default settings"),
        Method("paper", "substitutes", "equation 4 as in the paper's table 5", None, _PAPER),
        Method("bow", "window", "contexts compared as bags of words"),
        Method("cbow", "window", "contexts compared as sums of embeddings", "cbow"),
        Method("sub_cbow", "window", "the geometric mean of that and equation 2", "cbow"),
        Method("clusters", "clusters", "centroids in place of contexts", "clusters"),
        Method("nmf", "latent", "latent senses from matrix factorisation", "nmf"),
        Method("lda", "latent", "latent senses from a topic model", "lda"),
        Method("lsa", "latent", "latent semantic analysis; it ignores the sentence", "lsa"),
    )
}


def choose_method(
    using: Typed | None,
    given: Iterable[Setting],
    own_settings: Iterable[str] = (),
    methods: Mapping[str, Method] = METHODS,
) -> Method:
    """The method named by USING, with the settings of WITH, which may also be the statement's own."""
    name = using.text.lower() if using else "default"
    if name not in methods:
        raise unknown(
            "method", using.text if using else name, methods, using.span if using else None
        )
    method = methods[name]
    allowed = (*_FAMILIES[method.family], *own_settings)
    chosen: dict[str, Any] = {}
    for setting in given:
        key = setting.name.text.lower()
        if key not in SETTINGS:
            raise unknown("setting", setting.name.text, SETTINGS, setting.name.span)
        if key not in allowed:
            hint = (
                f"it is for {SETTINGS[key].meaning.partition(':')[0]}"
                if ":" in SETTINGS[key].meaning
                else None
            )
            raise UsageError(f'the setting "{key}" does not apply here', hint, setting.name.span)
        if key in chosen:
            raise UsageError(f'the setting "{key}" is given twice', "keep one", setting.name.span)
        chosen[key] = _read(key, setting)
    return replace(method, settings={**method.settings, **chosen})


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
