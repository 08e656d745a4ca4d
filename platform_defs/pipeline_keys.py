"""The pipeline's assets have plain keys in Weirkeep's Dagster, and a prefix in a team's own."""

from collections.abc import Sequence

import dagster as dg

from weirkeep.core.dagster_keys import PIPELINE_PREFIX


def prefixed(assets: Sequence[dg.AssetsDefinition]) -> list[dg.AssetsDefinition]:
    keys = {asset.key: asset.key.with_prefix(PIPELINE_PREFIX) for asset in assets}
    return [asset.with_attributes(asset_key_replacements=keys) for asset in assets]


def selected(*assets: dg.AssetsDefinition) -> dg.AssetSelection:
    """Under either key."""
    keys = [key for asset in assets for key in (asset.key, asset.key.with_prefix(PIPELINE_PREFIX))]
    return dg.AssetSelection.key_prefixes(*(key.path for key in keys))
