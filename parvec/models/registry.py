"""Every kind of model: ours, and those that other packages add by an entry point."""

from collections.abc import Iterator
from pathlib import Path

from parvec.errors import ParvecError
from parvec.models.corpus import Stored
from parvec.models.imported import Imported
from parvec.models.kind import ModelKind
from parvec.models.masked.kind import Masked
from parvec.models.ngram.kinds import Arpa, Estimated, Kenlm
from parvec.models.protocol import LanguageModel
from parvec.store.manifest import Manifest, Model

ENTRY_POINTS = "parvec.models"
# Each recognises more names than the one before it.
_OURS: tuple[type[ModelKind], ...] = (Imported, Estimated, Kenlm, Arpa, Masked)


def _added() -> Iterator[type[ModelKind]]:
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS):
        try:
            kind = entry.load()
            if not (issubclass(kind, ModelKind) and kind.name):
                raise TypeError("it is not a ModelKind with a name")
        except Exception as error:  # another package's code can fail in any way
            raise ParvecError(
                f"cannot load the kind of model {entry.value} ({error})",
                "mend or uninstall the package that adds it",
            ) from error
        yield kind


def kind_named(name: str) -> type[ModelKind]:
    for kinds in (_OURS, _added()):
        for kind in kinds:
            if kind.name == name:
                return kind
    raise ParvecError(
        f'unknown kind of model "{name}"', "install the package that adds it, or upgrade parvec"
    )


def kind_of(manifest: Manifest, device: str | None = None) -> ModelKind:
    if manifest.model is None:
        manifest.require_text()
        raise ParvecError(
            "the store has no language model yet",
            "run `parvec ingest` with a corpus; if an ingest was stopped, run it again",
        )
    return kind_named(manifest.model.kind)(manifest.model, device)


def named_model(given: str) -> Model:
    """What `--lm` names. Other packages' kinds are asked first, since ours take almost any name."""
    for kind in _OURS if given == Estimated.name else (*_added(), *_OURS):
        if model := kind.recognise(given):
            return model
    raise ParvecError(f"{given}: no such file or folder")


def load_model(folder: Path, manifest: Manifest, device: str | None = None) -> LanguageModel:
    return kind_of(manifest, device).load(Stored(folder, manifest))


def learnt_from_removed(manifest: Manifest) -> str | None:
    """What to tell of a model that still knows text which the store no longer has."""
    if not (manifest.model and manifest.removed.learnt and kind_of(manifest).learns):
        return None
    return (
        f"the n-gram model has learnt from {manifest.removed.learnt:,} tokens that were removed "
        "since; `parvec ingest --retrain` trains it again"
    )
