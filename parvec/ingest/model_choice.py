"""The model that an ingest's options ask for, settled against the one that the store has."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from parvec.errors import ParvecError, UsageError
from parvec.ingest.options import IngestOptions
from parvec.models.corpus import usual_min_count
from parvec.models.kind import ModelKind, masked_model_for
from parvec.models.masked.kind import Masked
from parvec.models.ngram.kinds import Estimated
from parvec.models.registry import kind_named, kind_of, named_model
from parvec.store.manifest import Manifest, Model

_MODEL_OPTIONS = ("order", "min_count")


def settle_model(manifest: Manifest, options: IngestOptions) -> tuple[ModelKind, bool]:
    """The model that the store is to have, and whether it must be built."""
    held = manifest.model
    if held and not kind_of(manifest).reads_text:
        raise ParvecError(
            "this store holds imported vectors, so it cannot take text", "make a new store"
        )
    given = {name: value for name in _MODEL_OPTIONS if (value := getattr(options, name))}
    wanted = named_model(options.lm) if options.lm else _implied(manifest, given)
    if held and wanted.kind == held.kind:
        same = wanted.revision == held.revision if wanted.revision else wanted.name == held.name
        wanted = held if same else wanted
    kind = kind_named(wanted.kind)
    for name in given.keys() - kind.options:
        raise UsageError(f"--{name.replace('_', '-')} does not apply to a model given with --lm")
    usual: dict[str, Any] = {
        name: getattr(wanted, name) or default for name, default in kind.options.items()
    }
    wanted = replace(wanted, fillers=options.fillers or (held or wanted).fillers, **usual | given)
    if options.engine:
        if not kind.can_fit:
            raise UsageError("--engine applies only to a masked model")
        wanted = replace(wanted, details=wanted.details | {"engine": options.engine})
    if held and not options.retrain:
        if given and not options.lm and wanted.kind != held.kind:
            raise ParvecError(
                "--order and --min-count are for an n-gram model of the corpus, which this store has not",
                "leave them out, or add --retrain to give the store such a model",
            )
        _refuse_change(held, wanted)
        return kind_of(manifest, options.device), False
    settled = kind(wanted, options.device)
    settled.check(options.lm)
    return settled, True


def _implied(manifest: Manifest, given: Mapping[str, int]) -> Model:
    """The model that is meant where none is named."""
    if manifest.model and given.keys() <= kind_of(manifest).options.keys():
        return manifest.model
    if given:
        return Estimated.record()
    return Masked.record(masked_model_for(manifest.text.language))


def _refuse_change(held: Model, wanted: Model) -> None:
    held = replace(held, min_count=held.min_count or usual_min_count(held.tokens))
    for option, name, was, now in [
        ("lm", "kind", held.kind, wanted.kind),
        ("lm", "name", held.name, wanted.name),
        ("lm", "revision", held.revision, wanted.revision),
        ("order", "order", held.order, wanted.order),
        ("min-count", "min_count", held.min_count, wanted.min_count),
        ("fillers", "fillers", held.fillers, wanted.fillers),
        ("engine", "engine", held.details.get("engine"), wanted.details.get("engine")),
    ]:
        if now not in (None, was):
            raise ParvecError(
                f"--{option} contradicts the store, whose model has {name} = {was}",
                "leave the option out, or add --retrain to rebuild the model and its vectors",
            )
