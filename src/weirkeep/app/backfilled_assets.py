"""A team's assets that a backfill of theirs can take, and that must not have checks which their daemon sees.

For those, Dagster's daemon asks the asset's own code location to run every check on it, and the backfill fails.
"""

from collections.abc import Collection

from weirkeep.app.project import Project
from weirkeep.app.webserver import Webserver, key_of
from weirkeep.core.dagster_keys import PIPELINE_LOCATION
from weirkeep.store.tables.runs import spared_assets

_ASSETS = """{ assetNodes { assetKey { path } isMaterializable isPartitioned backfillPolicy { policyType }
  repository { location { name } } } }"""


def backfilled_assets(webserver: Webserver) -> set[str]:
    nodes = webserver.ask(_ASSETS)["assetNodes"]
    theirs = [n for n in nodes if n["isMaterializable"] and n["repository"]["location"]["name"] != PIPELINE_LOCATION]
    if not any(node["isPartitioned"] for node in theirs):
        return set()
    # Any unpartitioned asset can be selected beside a partitioned one. Without a policy, a run names no checks.
    return {key_of(node) for node in theirs if not node["isPartitioned"] or node["backfillPolicy"]}


def spared_keys(project: Project) -> set[str]:
    with project.store.read() as transaction:
        return set(transaction.scalars(spared_assets.select()))


def spare(project: Project, keys: Collection[str]) -> None:
    """These, and no others."""
    if {*keys} != spared_keys(project):
        with project.store.write() as transaction:
            transaction.execute(spared_assets.delete())
            if keys:
                transaction.execute(spared_assets.insert(), [{"key": key} for key in keys])
