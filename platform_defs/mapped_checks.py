"""Adds the checks on a team's own assets to the tables' location, but not to its implicit asset job.

Every location's implicit job has the same name. Dagster's UI takes a check in any of them for one of the team's own,
asks their location to run it with the asset, and so could no longer materialize that asset.
"""

from collections.abc import Mapping, Sequence, Set

import dagster as dg


class _Location(dg.RepositoryData):
    def __init__(self, own: dg.RepositoryDefinition, whole: dg.RepositoryDefinition, job: str) -> None:
        self._whole, self._jobs = whole, [*own.get_all_jobs(), whole.get_job(job)]

    def get_all_jobs(self) -> Sequence[dg.JobDefinition]:
        return self._jobs

    def get_assets_defs_by_key(self) -> Mapping[dg.AssetKey, dg.AssetsDefinition]:
        return self._whole.assets_defs_by_key

    def get_asset_checks_defs_by_key(self) -> Mapping[dg.AssetCheckKey, dg.AssetChecksDefinition]:
        return self._whole.asset_checks_defs_by_key

    def get_top_level_resources(self) -> Mapping[str, dg.ResourceDefinition]:
        return self._whole.get_top_level_resources()

    def get_env_vars_by_top_level_resource(self) -> Mapping[str, Set[str]]:
        return self._whole.get_env_vars_by_top_level_resource()


def with_mapped_checks(own: dg.Definitions, checks: Sequence[dg.AssetChecksDefinition]) -> dg.RepositoryDefinition:
    if not checks:
        return own.get_repository_def()
    # The UI also offers to run a check that is in no job at all.
    about = "Scan the tables that are assets of yours."
    job = dg.define_asset_job("scan_mapped_tables", dg.AssetSelection.checks(*checks), description=about)
    whole = dg.Definitions.merge(own, dg.Definitions(asset_checks=checks, jobs=[job])).get_repository_def()
    return dg.RepositoryDefinition(whole.name, repository_data=_Location(own.get_repository_def(), whole, job.name))
