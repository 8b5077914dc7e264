"""The lemmas of Spanish forms that a dictionary with one lemma for each form cannot give."""

from parvec.text.dictionary import entries

_FORMS = {
    "bueno": "buen buena buenos buenas",
    "malo": "mal mala malas",
    "grande": "gran",
    "ir": """fui fuiste fue fuimos fuisteis fueron fuera fueras fuéramos fuerais fueran
        fuese fueses fuésemos fueseis fuesen fuere fueres fuéremos fuereis fueren""",
    "abrir": "abierto",
    "cubrir": "cubierto",
    "decir": "dicho",
    "escribir": "escrito",
    "hacer": "hecho",
    "morir": "muerto",
    "poner": "puesto",
    "romper": "roto",
    "ver": "visto",
    "volver": "vuelto",
}
_LEMMAS = {form: lemma for lemma, forms in _FORMS.items() for form in forms.split()}
_VERBS = [("ado", "ando", "ar"), ("ido", "iendo", "er"), ("ido", "iendo", "ir")]


def readings(word: str, listed: str) -> list[str]:
    """A form's lemmas, given the one that is listed: "estado" is a noun, and also of "estar"."""
    if lemma := _LEMMAS.get(word):
        # The dictionary takes these short forms for lemmas. Only "mal" is a word of its own.
        is_short_form = listed in ("buen", "gran", "mal") and word != "mal"
        return [lemma] if is_short_form else [listed, lemma]
    verbs = [
        stem + infinitive
        for participle, gerund, infinitive in _VERBS
        if (stem := word.removesuffix(participle)) != word
        and entries("es").get(stem + gerund) == stem + infinitive
    ]
    return [listed, *verbs]
