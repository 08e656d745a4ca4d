"""What the names of a table and of its columns say about keys."""

from dataclasses import dataclass
from functools import cached_property

from weirkeep.catalog.words import singular, split_words, unglue, vocabulary
from weirkeep.core.refs import TableName
from weirkeep.warehouse.structure import NUMERIC, TEMPORAL, Column, Family, Table

# Made up to identify a row, whereas the others may be data as well.
SURROGATES = vocabulary("id key sk pk fk uuid guid")
KEY_WORDS = SURROGATES | vocabulary("code cd no num number nbr ref")
_LAYER_WORDS = vocabulary("dim dimension fct fact stg staging raw src tbl ref lkp lookup base int d f t v vw")
_VERSIONING = vocabulary("dbtvalidto dbtscdid fivetranactive")
_CURRENT = vocabulary("iscurrent currentflag iscurrentrow")
_SHORT_FOR = {
    "acct": "account",
    "addr": "address",
    "cust": "customer",
    "dept": "department",
    "emp": "employee",
    "promo": "promotion",
    "supp": "supplier",
    "txn": "transaction",
}

Words = tuple[str, ...]


def namespace_of(name: TableName) -> tuple[str, str]:
    """Its schema, and the source that a name such as `stripe__charges` starts with."""
    return name.schema, name.table.strip("_").rpartition("__")[0]


def own_name(name: TableName) -> str:
    return name.table.strip("_").rpartition("__")[2]


@dataclass(frozen=True, eq=False)
class KeyedTable:
    table: Table

    @cached_property
    def noun(self) -> Words:
        """What a row is: `dim_customers` holds a `customer`."""
        words = split_words(own_name(self.table.name))
        while len(words) > 1 and words[0] in _LAYER_WORDS:
            words = words[1:]
        while len(words) > 1 and words[-1] in _LAYER_WORDS:
            words = words[:-1]
        return _in_full(tuple(map(singular, words)))

    @cached_property
    def has_prefix(self) -> bool:
        """All its columns start with the same few letters, as `o_orderkey` and `o_custkey` do."""
        split = [split_words(column.name) for column in self.table.columns]
        firsts = {words[0] if len(words) > 1 else "" for words in split}
        return len(split) > 2 and len(firsts) == 1 and 0 < len(next(iter(firsts))) <= 2

    @cached_property
    def column_words(self) -> dict[Column, Words]:
        """Without that prefix."""
        split = {column: split_words(column.name) for column in self.table.columns}
        return {column: _parted(words[self.has_prefix :]) for column, words in split.items() if words}

    @cached_property
    def by_spelling(self) -> dict[str, Column]:
        return {"".join(words): column for column, words in self.column_words.items()}

    @cached_property
    def primary_key(self) -> Words:
        """The declared one, or else a column named `id` or after the table."""
        if self.table.primary_key:
            return self.table.primary_key
        # Where rows are versions, the id is the thing's, and repeats.
        endings = ("sk", "key") if self.keeps_versions else ("sk", "key", "id")
        stems = ("".join(self.noun), "")
        found = (self.by_spelling.get(stem + word) for word in endings for stem in stems if stem or word == "id")
        return next(((column.name,) for column in found if column), ())

    @cached_property
    def keeps_versions(self) -> bool:
        """Each change to a thing adds a row, as in a slowly changing dimension."""
        names = {"".join(split_words(column.name)) for column in self.table.columns}
        has_validity = any(name.startswith(("valid", "effective")) for name in names)
        return not _VERSIONING.isdisjoint(names) or (has_validity and not _CURRENT.isdisjoint(names))

    def is_declared_unique(self, columns: Words) -> bool:
        return any(key and set(key) <= set(columns) for key in (self.table.primary_key, *self.table.unique_keys))

    def is_unique(self, columns: Words) -> bool:
        return self.is_declared_unique(columns) or bool(self.primary_key and set(self.primary_key) <= set(columns))


def comparable(first: Column, second: Column) -> bool:
    families = {first.family, second.family}
    if families & {Family.BOOLEAN, Family.OTHER} and first.type != second.type:
        return False
    return len(families) == 1 or Family.UNTYPED in families or families <= NUMERIC or families <= TEMPORAL


def _parted(words: Words) -> Words:
    return _in_full(tuple(map(singular, words[:-1])) + unglue(words[-1], SURROGATES))


def _in_full(words: Words) -> Words:
    return tuple(_SHORT_FOR.get(word, word) for word in words)
