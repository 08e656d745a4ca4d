"""Opens a project's semantic layer. It is read again only when a file or a stored catalog has changed."""

from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path
from threading import Lock

from weirkeep.app.project import Project
from weirkeep.catalog.snapshot import catalog_stamp, load_catalog
from weirkeep.core.actors import Access, Actor, require
from weirkeep.semantic.folder import FOLDER, folder_stamp
from weirkeep.semantic.layer import Layer, Source
from weirkeep.semantic.links import LAYERS_REMEMBERED
from weirkeep.semantic.loading.saving import load_or_restore
from weirkeep.warehouse.engines import dialect_of

_LOADING = Lock()


def layer_for(project: Project, actor: Actor) -> Layer:
    require(actor, Access.VIEWER, "read the semantic layer")
    return open_layer(project)


def open_layer(project: Project) -> Layer:
    """Faults in the files raise nothing: they are the layer's `problems`."""
    # Taken first, so that a change during the reading brings about another.
    stamp = folder_stamp(project.root / FOLDER), tuple(map(catalog_stamp, project.connections()))
    with _LOADING:
        kept = _kept(project.root, project.store.location)
        if stamp not in kept:
            layer = load_or_restore(
                project.root / FOLDER, _sources(project), stamp, project.state_folder / "layer.json"
            )
            kept.clear()
            kept[stamp] = layer
        return kept[stamp]


@lru_cache(maxsize=LAYERS_REMEMBERED)
def _kept(root: Path, store: str) -> dict[Hashable, Layer]:
    return {}


def _sources(project: Project) -> dict[str, Source]:
    connections = project.connections()
    with project.store.read() as transaction:
        return {
            each.name: Source(each.name, dialect_of(each.engine), load_catalog(transaction, each))
            for each in connections
        }
