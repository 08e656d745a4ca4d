"""Dagster's names for warehouse tables, connectors, their checks, playbooks and their steps."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from weirkeep.core.hashing import hash_of_text
from weirkeep.core.refs import Ref, RefKind

PIPELINE_LOCATION, TABLE_LOCATION = "weirkeep", "warehouse_tables"
# In a team's own Dagster the pipeline's assets go under this, since it may have an `incidents` of its own.
PIPELINE_PREFIX = "weirkeep"
# Dagster's own list, which the console should not have to load Dagster for.
RESERVED_NAMES = {*keyword.kwlist, "bool", "dict", "float", "int", "str", "type", "conf", "config", "context", "meta"}
RESERVED_NAMES |= {"input", "output", "arg_dict", "input_arg_dict", "output_arg_dict"}
# The jobs, ops and sensors that the playbooks' location always has.
LOCATION_NAMES = {"finish_execution", "remaining_steps", "reload_playbooks", "reload_location"}
LOCATION_NAMES |= {"waiting_executions", "changed_playbooks", "matching_incidents"}


def slug(name: str) -> str:
    """Dagster refuses most characters and confuses `a-b` with `a_b`, so a name that loses any gains a hash."""
    if re.fullmatch(r"[A-Za-z0-9_]+", name):
        return name
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    digest = hash_of_text(name, 8)
    return "_".join([*re.findall(r"[A-Za-z0-9_]+", unaccented), digest])


def key_path(ref: Ref) -> list[str]:
    """For a column, its table's."""
    if ref.kind is RefKind.CONNECTOR:
        return ["connectors", slug(ref.path[0])]
    return [slug(part) for part in ref.path[:3]]


def can_hold_checks(key: Sequence[str]) -> bool:
    """For someone else's key. Dagster names an op's input after it, and one that it refuses stops the location."""
    return all(re.fullmatch(r"[A-Za-z0-9_.-]+", part) for part in key) and "_".join(key) not in RESERVED_NAMES


def dagster_names(given: Iterable[str], taken: Collection[str] = ()) -> dict[str, str]:
    """`weekly-report` is `weekly_report`. It gains a hash only if that name is someone else's."""
    names, used = dict[str, str](), {*taken}
    for name in sorted(given, key=lambda each: (slug(each) != each, each)):
        chosen = name.replace("-", "_").replace("agent.", "agent_")
        if chosen in used or not re.fullmatch(r"\w+", chosen, re.ASCII):
            chosen = slug(name)
        while chosen in used or chosen in RESERVED_NAMES:
            chosen += "_"
        used.add(names.setdefault(name, chosen))
    return names


def job_names(playbooks: Iterable[str]) -> dict[str, str]:
    return dagster_names(playbooks, LOCATION_NAMES)
