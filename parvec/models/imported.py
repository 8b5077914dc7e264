"""The kind of a store whose vectors another program made."""

from parvec.errors import ParvecError
from parvec.models.corpus import Stored
from parvec.models.kind import ModelKind
from parvec.models.protocol import LanguageModel
from parvec.store.manifest import Model


class Imported(ModelKind):
    name = "imported"
    reads_text = False

    @classmethod
    def recognise(cls, given: str) -> Model | None:
        return None

    def load(self, stored: Stored) -> LanguageModel:
        raise ParvecError(
            "this store's vectors were imported, so it has no language model to read new text",
            "name a stored context, as in IN #12, or give vectors in a .subvecs file",
        )

    def describe(self) -> str:
        return "none: the vectors were imported"
