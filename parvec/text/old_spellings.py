"""Today's spelling of a word that was printed before a reform.

A rule only proposes. A word is respelt if its dictionary lacks it, and has what the rules make of it.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator

from parvec.text.letters import plain_letters, with_umlauts

_MOST_CHANGES = 3
_MOST_TRIED = 200
_LONGEST = 40  # letters
# Dictionaries list some words with this old h, as in "Thal" and "roth", but not "Thema".
_SILENT_H = re.compile(
    r"(?<=[Tt])h(?=al|[aä]t|au|ee|eil|eu|ier|[oö][nr]|r[aä]n|[uü][mnrt]|ue)"
    r"|(?<=[aäoöuü]t)h(?!e[krs]|[aio])|(?<=[ei]rt)h(?![aio])|(?<=iet)h"
)
_SOFTENING = "eiyäö"
_ACCENTED = list(zip("aeiou", "áéíóú", strict=True))
# A pattern, and what it may be today. The likeliest come first.
_RULES: dict[str, list[tuple[str, str]]] = {
    "de": [
        ("ß", "ss"),
        ("ss", "ß"),
        ("th", "t"),
        ("(?<=[ea])y", "i"),
        ("ir(?=t|e|ung|bar)", "ier"),
        ("ae", "ä"),
        ("oe", "ö"),
        ("ue", "ü"),
        (f"c(?![hk{_SOFTENING}])", "k"),
        (f"c(?=[{_SOFTENING}])", "z"),
        ("(?<=ni)(ß|ss)$", "s"),
        ("^mis(?!s)", "miss"),
        ("(?<=[gfh])ie(?=bt|b$|bst|ng)|(?<=rw)ie(?=der)", "i"),
        ("(?<!sta)dt", "t"),
        ("(?<=[lnrufi])(f(?=f)|c(?=k)|t(?=z))", ""),
        ("a(?=a)|o(?=o)|m(?=mt)|n(?=n$)", ""),
        ("ai", "ei"),
        ("ph", "f"),
        ("y", "i"),
        ("(?<=eh)n$|(?<=uh)n$", "en"),
    ],
    "es": [
        # On the last of several syllables an accent tells words apart, as it always did.
        *((f"{marked}(?![ns]?$)", plain) for plain, marked in _ACCENTED),
        *((f"^([^aeiou]*[iu]?){marked}", rf"\1{plain}") for plain, marked in _ACCENTED),
        ("i(?=a[sn]?$|amos$|ais$|[dr]|os?$)", "í"),
        *((f"{plain}(?=[ns]$|is$)", marked) for plain, marked in _ACCENTED),
        ("(?<=^e)s(?=[cpqt])", "x"),
        ("g(?=[eiéí])|x(?=[aeiouáéíóú])", "j"),
        ("j(?=[eiéí])", "g"),
        ("q(?=u[ao]|ü)", "c"),
        ("ss", "s"),
        ("ç", "z"),
        ("(?<=[aeo])y(?![aeiouáéíóú]|$)", "i"),
    ],
    "en": [
        ("'d$", "ed"),
        ("(?<=..)(?<!kenn|lamb)(?<!i)eth$", "ing"),  # a form that only a verb has
        ("(?<!t)ieth$", "ying"),
        ("^hath$", "having"),
        ("^doth$", "doing"),
        ("^saith$", "says"),
        ("^shew", "show"),
        ("^chus", "choos"),
        ("(?<=...)ick(?=s?$)", "ic"),
        ("xion", "ction"),
        ("[æœ](?!$)", "e"),
    ],
}
_COMPILED = {
    language: [(re.compile(pattern), today) for pattern, today in rules]
    for language, rules in _RULES.items()
}


def modern_spelling(word: str, language: str, is_listed: Callable[[str], bool]) -> str:
    """The word itself, if it needs none or none is found. A capital at its start stays."""
    if language not in _RULES or len(word) > _LONGEST:
        return word
    if not word.isascii():
        word = unicodedata.normalize("NFC", with_umlauts(plain_letters(word)))
    if language == "de" and (plain := _SILENT_H.sub("", word)) != word and is_listed(plain):
        return plain
    if is_listed(word):
        return word
    found = next(filter(is_listed, _proposals(word.lower(), language)), None)
    if found is None:
        return word
    return found.capitalize() if word[0].isupper() else found


def _proposals(word: str, language: str) -> Iterator[str]:
    """Those with the fewest changes first."""
    seen, latest = {word}, [word]
    for _ in range(_MOST_CHANGES):
        earlier, latest = latest, []
        for changed in (changed for one in earlier for changed in _changed_once(one, language)):
            if changed not in seen and len(seen) < _MOST_TRIED:
                seen.add(changed)
                latest.append(changed)
                yield changed


def _changed_once(word: str, language: str) -> Iterator[str]:
    for pattern, today in _COMPILED[language]:
        for found in pattern.finditer(word):
            yield word[: found.start()] + found.expand(today) + word[found.end() :]
