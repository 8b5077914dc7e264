"""The names under which corpora have a document's date, author and title, the likeliest first."""

from collections.abc import Collection

YEARS = tuple("year jahr año ano année annee anno jaar år vuosi rok год рік".split())
DATES = (*YEARS, *"date datum fecha dato дата".split())
AUTHORS = (
    *"author authors creator writer speaker president".split(),
    *"autor autorin verfasser autora auteur autore forfatter författare автор".split(),
)
TITLES = tuple("title titel título titulo titre titolo tittel tytuł название".split())


def first_of(names: tuple[str, ...], fields: Collection[str]) -> str | None:
    return next((name for name in names if name in fields), None)
