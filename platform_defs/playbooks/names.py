"""Dagster's names for playbooks and their steps."""

import re
from collections.abc import Collection, Iterable

from dagster._core.definitions.utils import is_valid_name

from weirkeep.core.dagster_keys import slug


def dagster_names(given: Iterable[str], taken: Collection[str] = ()) -> dict[str, str]:
    """`weekly-report` is `weekly_report`. It gains a hash only if that name is someone else's."""
    names, used = dict[str, str](), set(taken)
    for name in sorted(given, key=lambda each: (slug(each) != each, each)):
        chosen = name.replace("-", "_").replace("agent.", "agent_")
        if chosen in used or not re.fullmatch(r"\w+", chosen, re.ASCII):
            chosen = slug(name)
        while chosen in used or not is_valid_name(chosen):
            chosen += "_"
        used.add(names.setdefault(name, chosen))
    return names
