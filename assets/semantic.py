"""warehouse_schemas → semantic_layer_entries."""

from collections.abc import Iterator

import dagster as dg

from assets.cursors import write_cursor
from assets.discovery import warehouse_schemas
from assets.markdown import markdown_list
from resources.project import ProjectResource
from weirkeep.app.project import Project
from weirkeep.app.semantic.watching import entries_stamp
from weirkeep.core.actors import DAGSTER
from weirkeep.core.hashing import hash_of

LOADED_ENTRIES_CURSOR = "weirkeep/loaded_entries"
_SOUND = dg.AssetCheckSpec(
    "entries_are_sound", asset="semantic_layer_entries", description="Every entry loads, and names what exists."
)


def entries_version(project: Project) -> str:
    """Empty for a project that has no entries."""
    return hash_of(stamp) if (stamp := entries_stamp(project)) else ""


@dg.asset(group_name="semantic", kinds={"yaml"}, deps=[warehouse_schemas], check_specs=[_SOUND])
def semantic_layer_entries(
    context: dg.AssetExecutionContext, project: ProjectResource
) -> Iterator[dg.MaterializeResult[None]]:
    """The tables, measures and rules in `semantic/`, held against the stored catalogs and indexed for search. A measure
    that has lost a column becomes a finding. No warehouse is asked.
    """
    # Every run loads this module, and few need the compiler or the embedding model.
    from weirkeep.app.semantic.refreshing import refresh_entries

    with project.open() as opened:
        # Taken first, so that a change during the run brings about another.
        version = entries_version(opened)
        done = refresh_entries(opened, DAGSTER)
    write_cursor(context.instance, LOADED_ENTRIES_CURSOR, version)
    layer, indexed = done.layer, done.indexed
    if indexed.note:
        context.log.warning("%s", indexed.note)
    problems = markdown_list((problem.origin, f"{problem.cause} {problem.fix}") for problem in layer.problems)
    severity = dg.AssetCheckSeverity.ERROR if layer.blocked or layer.gaps else dg.AssetCheckSeverity.WARN
    yield dg.MaterializeResult(
        metadata={
            "tables": indexed.tables,
            "measures": indexed.measures,
            "rules": indexed.rules,
            "search": indexed.method,
            "texts_embedded": indexed.embedded,
            "problems": len(layer.problems),
            "blocked_measures": markdown_list(layer.blocked.items()),
        },
        check_results=[
            dg.AssetCheckResult(passed=not layer.problems, severity=severity, metadata={"problems": problems})
        ],
    )
