"""How people name tables: SCHEMA.TABLE, a bare table name, or either with * and ? as wildcards."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import translate
from functools import lru_cache

from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.refs import TableName
from weirkeep.core.wording import listed


def is_wildcard(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def fits(pattern: str, text: str) -> bool:
    """Ignores case. Brackets stand for themselves, since names can hold them."""
    return bool(_compiled(pattern).match(text))


def matches(pattern: str, name: TableName) -> bool:
    return any(fits(pattern, spelling) for spelling in _spellings(name, bare="." not in pattern))


@dataclass(frozen=True)
class Scope:
    """Which of a warehouse's tables discovery looks at. A pattern without a dot names a schema or a table."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def __contains__(self, name: TableName) -> bool:
        def any_of(patterns: tuple[str, ...]) -> bool:
            return any(matches(pattern, name) or fits(pattern, name.schema) for pattern in patterns)

        return (not self.include or any_of(self.include)) and not any_of(self.exclude)


def select_tables(
    patterns: Iterable[str | TableName], names: Collection[TableName], *, among: str, fix: str
) -> list[TableName]:
    """Every table that a pattern names; a `TableName` is no pattern. `among` and `fix` word the error for a miss."""
    chosen: set[TableName] = set()
    exact = {str(name): [name] for name in names}
    for given in patterns:
        pattern = str(given)
        if not (found := exact.get(pattern) or (named_by(pattern, names) if isinstance(given, str) else [])):
            raise NotFoundError(f"'{pattern}' matches no {among}.", _suggestion(pattern, names, fix))
        if len(found) > 1 and not is_wildcard(pattern):
            raise InvalidInputError(
                f"'{pattern}' could be {listed(sorted(map(str, found)))}.", "Give the schema and the exact spelling."
            )
        chosen.update(found)
    return sorted(chosen)


def named_by(pattern: str, names: Collection[TableName]) -> list[TableName]:
    """The exact spelling comes first, so that tables that differ in case, or have a * in their name, can be named."""
    if (plain := plain_name(pattern)) and plain in names:
        return [plain]
    return (
        [name for name in names if pattern == str(name)]
        or [name for name in names if pattern in _spellings(name, bare=not is_wildcard(pattern))]
        or [name for name in names if matches(pattern, name)]
    )


def plain_name(pattern: str) -> TableName | None:
    """The one table that is spelled so, if it needs no quotes. Where it exists, no other name need be looked at."""
    name = TableName(*pattern.partition(".")[::2])
    return name if str(name) == pattern else None


def _spellings(name: TableName, *, bare: bool) -> tuple[str, ...]:
    schema, table = ('"' + part.replace('"', '""') + '"' for part in name)
    qualified = (f"{name.schema}.{name.table}", f"{name.schema}.{table}", f"{schema}.{table}", f"{schema}.{name.table}")
    return (*qualified, name.table) if bare else qualified


def _suggestion(pattern: str, names: Collection[TableName], otherwise: str) -> str:
    if any(name.schema == pattern for name in names):
        return f"For a whole schema, use '{pattern}.*'."
    return did_you_mean(pattern, (str(name) if "." in pattern else name.table for name in names), otherwise)


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(translate(pattern.replace("[", "[[]")), re.IGNORECASE)
