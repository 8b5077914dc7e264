"""A word's opposites, as the model itself gives them in a list of such pairs."""

from parvec.errors import ParvecError
from parvec.models.protocol import Slot

LEAST_CHANCE = 0.05

# An English frame finds a third as many in German or Spanish as their own. The blank must not be
# near a frame's end.
_FRAMES = {
    "cs": "dobrý nebo špatný, {} nebo _, ano nebo ne.",
    "da": "god eller dårlig, {} eller _, op eller ned.",
    "de": "gut oder schlecht, {} oder _, oben oder unten.",
    "en": "good or bad, {} or _, up or down.",
    "es": "bueno o malo, {} o _, arriba o abajo.",
    "fi": "hyvä tai huono, {} tai _, ylös tai alas.",
    "fr": "bon ou mauvais, {} ou _, oui ou non.",
    "it": "buono o cattivo, {} o _, sopra o sotto.",
    "nb": "god eller dårlig, {} eller _, opp eller ned.",
    "nl": "goed of slecht, {} of _, boven of onder.",
    "no": "god eller dårlig, {} eller _, opp eller ned.",
    "pl": "dobry lub zły, {} lub _, tak lub nie.",
    "pt": "bom ou mau, {} ou _, sim ou não.",
    "ru": "хороший или плохой, {} или _, вверх или вниз.",
    "sv": "bra eller dålig, {} eller _, upp eller ner.",
}


def slot_of_opposite(word: str, language: str) -> Slot:
    if language not in _FRAMES:
        raise ParvecError(
            f'parvec cannot ask for opposites in the language "{language}"',
            f"it can in {', '.join(_FRAMES)}",
        )
    before, _, after = _FRAMES[language].partition("_")
    before = before.format(word)
    return Slot(before + after, len(before), len(before), [], [])
