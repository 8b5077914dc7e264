"""Tells a corpus's language by its commonest words, where that is plain."""

import polars as pl

from parvec.progress import log
from parvec.text.lemmas import is_listed

_FEWEST_WORDS = 100  # running words
_PLAIN_SHARE = 0.08  # of them; a whole list has a fifth to a third of its own language's
_PLAIN_LEAD = 4  # times the share that speaks for the declared language
_LOOKED_UP = 100  # of the commonest words
_LISTED_SHARE = 0.8  # of them; a language's dictionary has up to three quarters of a relative's

_COMMONEST = {
    "en": "the of and to in that is was it for with he as his not you be had this her",
    "de": "der die und den das zu sie ich nicht ist sich mit von ein er dem es auf eine in",
    "es": "de la que el y en los se del las por un con no una su para es al lo",
    "fr": "de la le et les des en un du une que est il dans qui pas pour à je au",
    "it": "di e il la che in un per non del è si una le con della i da a gli",
    "pt": "de a o que e do da em um para não uma os com se no na as é ao",
    "nl": "de het een van en in dat is op te zijn niet met die voor ik hij je aan ook",
    "ca": "de la i el que a en les per un del els una amb no es va al és com",
    "ro": "de și în a la cu o pe că nu din se un să care mai este pentru ce au",
    "sv": "och i att det som en på är av för med till den har inte om ett han jag var",
    "da": "og i at det er en til på af for med den som de ikke der har et han jeg",
    "nb": "og i det er som en til på av for med å at den ikke har de et han jeg",
    "fi": "ja on ei että oli hän se mutta kun niin ovat myös kuin ole sen tai joka hänen jo nyt",
    "pl": "i w się nie na z do to że jest o jak a po ale co tak od przez za",
    "cs": "a se v na je že s to z o do i ale jsem k jako by tak po pro",
    "hu": "a az és hogy nem is egy meg de volt csak már van ez még mint ha el azt vagy",
    "tr": "bir ve bu da de için ile çok daha gibi o ne ama olarak kadar sonra en her ki olan",
    "la": "et in est non ad ut cum quod qui sed quae si ex de per esse ab nec enim aut",
    "ru": "и в не на что с я он как а то по это его но к она из у было",
    "uk": "і в не на що з у до та я а він як за це й але його від про",
    "el": "και το να του η της την με που ο για τα από των σε στο δεν τον οι είναι",
    "ar": "في من على أن إلى عن ما لا هذا التي الذي مع كان هذه أو إن قد كل بين هو",
    "hi": "के है में की और से का को हैं पर ने एक भी यह कि नहीं लिए था हो तो",
}


def likeliest_language(counts: pl.DataFrame, declared: str) -> str:
    """The declared one, unless each `word` and its `count` plainly show another."""
    words = counts.filter(pl.col("word").str.contains(r"\pL"))
    total = int(words["count"].sum())
    if total < _FEWEST_WORDS or declared not in _COMMONEST:
        return declared
    common = words.top_k(2_000, by="count").with_columns(pl.col("word").str.to_lowercase())
    lists = {language: set(listed.split()) for language, listed in _COMMONEST.items()}

    def share(listed: set[str]) -> float:
        return int(common.filter(pl.col("word").is_in(list(listed)))["count"].sum()) / total

    best = max(lists, key=lambda language: share(lists[language]))
    # Related languages share many of these words, so only the others are evidence.
    towards, against = share(lists[best] - lists[declared]), share(lists[declared] - lists[best])
    return best if towards >= max(_PLAIN_SHARE, _PLAIN_LEAD * against) else declared


def warn_of_language(counts: pl.DataFrame, declared: str) -> None:
    if (found := likeliest_language(counts, declared)) == declared:
        return
    log.warning(
        "the text does not look like the store's language (%s), so its lemmas and some "
        "sentence ends will be wrong; make a new store with --language %s",
        declared,
        f"{found}, or the code that fits"
        if _dictionary_agrees(counts, found)
        else "and the ISO 639 code of the text's language",
    )


def _dictionary_agrees(counts: pl.DataFrame, language: str) -> bool:
    """A language without a list passes for a relative that has one, as Slovenian does for Czech."""
    words = counts.filter(pl.col("word").str.contains(r"^[\pL\pM]+$"))
    common = words.sort(["count", "word"], descending=[True, False])["word"].head(_LOOKED_UP)
    return sum(is_listed(word, language) for word in common) > _LISTED_SHARE * len(common)
