"""Gets a store ready for training, and trains under the writer's lock."""

from pathlib import Path

from parvec.baselines.training import Training, ship, train_clusters, train_embeddings
from parvec.engine.engine import Engine
from parvec.engine.methods import warn_of_idle_settings
from parvec.errors import ParvecError
from parvec.progress import log
from parvec.query.rankers.ranker import Ranker
from parvec.query.settings import WEIGHING
from parvec.query.sql import fill, render
from parvec.store.manifest import MANIFEST, read_manifest
from parvec.store.writer import writing


def train(engine: Engine, options: Training, ranker: Ranker, workers: int) -> None:
    database = engine.database
    into = Path(options.into) if options.into else None
    if into and (into / MANIFEST).exists() and read_manifest(into).rows("words"):
        raise ParvecError(f"there is a store at {into} already", "give --into a new folder")
    warn_of_idle_settings(ranker, set(WEIGHING), engine.resolver)
    if not ranker.needs_contexts:
        log.warning("--using %s has no effect here: it has no weights for vectors", ranker.name)
    listed = sorted({engine.calls.reader.target(word) for word in options.words or []})
    if options.kind == "clusters" and not listed:
        listed = [
            word for (word,) in database.rows("SELECT DISTINCT _target FROM _vectors ORDER BY 1")
        ]
    engine.vector_provider.ensure_vectors(listed)
    with writing(database.folder) as writer:
        engine.refresh()
        if options.kind != "clusters":
            train_embeddings(writer, database, options, workers)
            return
        # The weights are fixed now, and queries of the centroids follow them.
        settings = {
            name: database.value(render(fill("SELECT :value", value=ranker.setting(name))))
            for name in WEIGHING
        }
        settings["shift"] = float(settings["shift"])
        train_clusters(writer, database, options, listed, settings)
        if into:
            ship(writer, into)
