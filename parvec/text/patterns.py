"""What a token is, under each version of the rules. A store keeps the version that built it.

The regex engine has no look-around, so a character at which a word splits, or must not split, is
first overwritten with a marker. Unicode keeps the markers' code points for such internal use.
"""

from dataclasses import dataclass

GAP = r"\s\p{Cc}\p{Cf}"
_OPENS, _CLOSES, _PARTS, _BINDS = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_LETTER = r"[\p{L}\p{N}\p{M}\u{200c}\u{200d}\u{ad}]"

Marking = tuple[str, str]  # a pattern, and a replacement of the same length


@dataclass(frozen=True)
class Rules:
    tokens: list[str]  # the first that matches wins
    markings: dict[str, list[Marking]]  # by language; those under "" hold for all
    same: dict[str, str]  # characters, and what they count as


_NUMBER = rf"\d+(?:[.,:]\d+)+{_LETTER}*"
_INITIALS = r"(?:\p{L}\.){2,}"  # U.S.
_OTHERS = [rf"{_OPENS}[sS]", r"_+|-+|\.+", rf"[^{GAP}]\p{{M}}*"]
_POSSESSIVE = (r"([\p{L}\p{N}\p{M}.])['’ʼ]([sS])\b", f"${{1}}{_OPENS}${{2}}")
_ELIDED = r"[cdjlmnst]|\p{L}*qu"
_ELIDED_IN_ITALIAN = "un|all|dall|dell|nell|sull|quest"
_ELISION = (rf"(?i)\b({_ELIDED}|{_ELIDED_IN_ITALIAN})['’ʼ](\p{{L}})", f"${{1}}{_CLOSES}${{2}}")

_FIRST = Rules(
    tokens=[
        _NUMBER,
        _INITIALS,
        rf"[\p{{L}}\p{{N}}]{_LETTER}*(?:['’ʼ\-‐‑]{_LETTER}+)*{_CLOSES}?",
        *_OTHERS,
    ],
    markings={"en": [_POSSESSIVE], "fr": [_ELISION], "it": [_ELISION], "ca": [_ELISION]},
    same={"’": "'", "‘": "'", "ʼ": "'", "“": '"', "”": '"', "‐": "-", "‑": "-", " ": "_"}
    | {"\xad": "", _OPENS: "'", _CLOSES: "'"},
)

# Brackets belong to an address only in pairs, and the punctuation after it does not.
_IN_URL = rf"""[\p{{L}}\p{{N}}\p{{M}}!-~{_OPENS}-{_BINDS}--<>"()\[\]{{}}]"""
_PAIRED = rf"\({_IN_URL}*\)|\[{_IN_URL}*\]"
_URL = (
    rf"(?i-u:(?:https?|ftp)://|www\.)(?:{_IN_URL}|{_PAIRED})*"
    rf"(?:[\p{{L}}\p{{N}}\p{{M}}/=#_\-]|{_PAIRED})"
)
# Unicode's UTS 51: a flag, or pictures with their skin tones and tags, held together by joiners.
_PICTURE = r"\p{Extended_Pictographic}[\p{Emoji_Modifier}\p{M}\u{e0020}-\u{e007f}]*"
_EMOJI = rf"\p{{Regional_Indicator}}{{2}}\u{{fe0f}}?|{_PICTURE}(?:\u{{200d}}{_PICTURE})*"
# Keyboards give " for gershayim. It stands before an acronym's last letter, or that and an ending;
# elsewhere in a word it opens a quotation after a prefix.
_ACRONYM = (r'([א-ת]\p{M}*)["”]([א-ת]\p{M}*(?:י?ים|י?ות|ית|י|ה)?)([^א-ת\p{M}]|$)', "${1}״${2}${3}")
# An elided word may come before anything, or be typed alone.
_ELISIONS = [
    (rf"(?i)\b({_ELIDED})['’ʼ]", f"${{1}}{_CLOSES}"),
    (rf"(?i)\b({_ELIDED_IN_ITALIAN})['’ʼ](\b|$)", f"${{1}}{_CLOSES}${{2}}"),
]
_PRONOUN = "je|tu|ils?|elles?|on|[nv]ous|ce|moi|toi|lui|leur|les?|la|y|en"
_NOUN_WITH_PRONOUN = (r"(?i)(rendez|chez|garde-à)[\-‐‑](vous|moi|toi)", f"${{1}}{_BINDS}${{2}}")
_LAST_PRONOUN = (
    rf"(?i)(\p{{L}})[\-‐‑]((?:{_PRONOUN})(?:[^\p{{L}}\p{{N}}\p{{M}}\-‐‑]|$)|[lmt]{_CLOSES}(?:en|y)|t{_PARTS})",
    f"${{1}}{_PARTS}${{2}}",
)

_SECOND = Rules(
    tokens=[
        _URL,
        _NUMBER,
        _INITIALS,
        rf"[\p{{L}}\p{{N}}]{_LETTER}*(?:['’ʼ\-‐‑׳״{_BINDS}]{_LETTER}+)*[{_CLOSES}׳]?",
        rf"{_PARTS}[tT]{_PARTS}",  # a-t-il
        _EMOJI,
        *_OTHERS,
    ],
    markings={
        "": [_ACRONYM],
        "en": [_POSSESSIVE],
        # Pronouns come off from the end, so "donne-le-moi" splits and "arc-en-ciel" does not.
        "fr": [*_ELISIONS, _NOUN_WITH_PRONOUN, _LAST_PRONOUN, _LAST_PRONOUN],
        "it": _ELISIONS,
        "ca": _ELISIONS,
    },
    same=_FIRST.same | {_PARTS: "-", _BINDS: "-", "״": '"', "׳": "'"},
)

# The third cuts as the second does, and takes the vowel marks off words.
RULES = {1: _FIRST, 2: _SECOND, 3: _SECOND}
