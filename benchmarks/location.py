"""Loads `warehouse_tables` and serialises it, as its gRPC server does: `python -m benchmarks.location PROJECT`."""

import sys
import time

import dagster as dg
from dagster._core.remote_representation.external_data import RepositorySnap

from platform_defs.table_catalog import build_definitions
from resources.project import ProjectResource

if __name__ == "__main__":
    started = time.process_time()
    repository = build_definitions(ProjectResource(folder=sys.argv[1])).get_repository_def()
    size = len(dg.serialize_value(RepositorySnap.from_def(repository))) / 1e6
    assets, seconds = len(repository.asset_graph.get_all_asset_keys()), time.process_time() - started
    print(f"{assets:,} assets, {seconds:.1f} s of processor, {size:.1f} MB over gRPC")
