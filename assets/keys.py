"""The keys of warehouse tables and of their checks."""

import dagster as dg

from weirkeep.app.asset_keys import KeyMapping
from weirkeep.core.refs import Ref


def table_key(mapping: KeyMapping, ref: Ref) -> dg.AssetKey:
    return dg.AssetKey(mapping.key(ref))


def check_key(mapping: KeyMapping, ref: Ref, check: str) -> dg.AssetCheckKey:
    return dg.AssetCheckKey(table_key(mapping, ref), mapping.check_name(ref, check))
