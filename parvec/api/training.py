"""Gets a store ready for training, and trains under the writer's lock."""

from pathlib import Path

from parvec.api.workspace import Workspace
from parvec.errors import ParvecError
from parvec.learning.training import Training, ship, train_clusters, train_embeddings
from parvec.query import rankings
from parvec.query.settings import Method
from parvec.query.sql import render, value
from parvec.store.manifest import MANIFEST, read_manifest
from parvec.store.writer import writing


def train(workspace: Workspace, options: Training, method: Method, workers: int) -> None:
    database = workspace.database
    into = Path(options.into) if options.into else None
    if into and (into / MANIFEST).exists() and read_manifest(into).rows("words"):
        raise ParvecError(f"there is a store at {into} already", "give --into a new folder")
    listed = sorted({workspace.reader.target(word) for word in options.words or []})
    workspace.ensure_vectors(listed)
    with writing(database.folder) as writer:
        workspace.refresh()
        if options.kind != "clusters":
            train_embeddings(writer, database, options, workers)
            return
        # The weights are fixed now, and queries of the centroids follow them.
        settings = {
            name: database.value(f"SELECT {render(value(v))}")
            for name, v in rankings.weighing(method).items()
        }
        settings["shift"] = float(settings["shift"])
        stored = (
            database.rows("SELECT DISTINCT _target FROM _vectors ORDER BY 1") if not listed else []
        )
        train_clusters(
            writer, database, options, listed or [target for (target,) in stored], settings
        )
        if into:
            ship(writer, into)
