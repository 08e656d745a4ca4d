"""The table of cases, each of which goes past one limit."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from weirkeep.core import limits
from weirkeep.core.wording import file_size

LIMITS = {name: value for name, value in vars(limits).items() if name.isupper() and name[0] != "_"}


@dataclass(frozen=True)
class Case:
    """`attempt` gets a project and the limit plus one. It raises our error, or gives the text of the refusal."""

    limit: str
    attempt: Callable
    # Stands for the limit, where the real one takes seconds to reach. `benchmarks.limits` goes past the real one.
    lowered: int | None
    # What the refusal says, if not the limit's figure.
    says: str | None


CASES = {}


def past(limit, name, attempt, *, lowered=None, says=None):
    CASES[f"{limit}: {name}"] = Case(limit, attempt, lowered, says)


def case(limit, **options):
    return lambda attempt: past(limit, attempt.__name__.replace("_", " "), attempt, **options)


def figure(limit, value):
    return file_size(value) if limit.endswith("_BYTES") else f"{value:,}"


def is_refused(case, outcome):
    expected = case.says or figure(case.limit, outcome["value"])
    return bool(re.search(rf"(?<![\d,])({expected}|{expected.replace(',', '')})(?!,?\d)", outcome.get("refusal", "")))


def sparse(desk, name, size):
    path = desk.project.root / name
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size)
    return path
