"""`Session`: a store, open for questions and for adding to."""

from parvec.engine.arguments import PathLike, store_folder
from parvec.session.asking import QueryMethods
from parvec.session.building import Building
from parvec.store.database import Access
from parvec.store.manifest import MANIFEST
from parvec.store.writer import writing


def connect(
    path: PathLike | None = None,
    *,
    create: bool = False,
    device: str | None = None,
    read_only: bool = False,
    confined: bool = False,
) -> "Session":
    """Opens the store at `path` (by default $PARVEC_STORE, else ./parvec-store).

    With `create`, an empty store is made if there is none. `device` is where a masked language
    model runs, such as "cpu" or "cuda"; by default it is a GPU if there is one.

    With `read_only`, nothing in the store changes. With `confined`, statements reach no file outside
    it, no extension and no network: SQL is only for queries, and INTO gives its rows.
    """
    folder = store_folder(path)
    if create and not (folder / MANIFEST).exists():
        Access(read_only).require_writable()
        with writing(folder, create=True):
            pass
    return Session(folder, device=device, read_only=read_only, confined=confined)


class Session(QueryMethods, Building):
    """Every statement sees the store's latest commit. Threads may share a session, and take turns.

    Nothing is printed: notes and warnings go to the "parvec" logger.
    """
