"""Records gathered into groups, each known by its commonest values."""

from typing import NamedTuple

import numpy as np

from weirkeep.knowledge.resolution.fields import Field
from weirkeep.knowledge.resolution.scales import Array
from weirkeep.knowledge.resolution.spelling import pair_ends, places_in_runs, starts_of_runs


class ValuePairs(NamedTuple):
    """Every value of one group beside every value of the other, in the order of `pair`."""

    pair: Array
    left: Array
    right: Array
    records: Array


class Profile:
    """One field's values in each group."""

    def __init__(self, field: Field, labels: Array, most_values: int, count: int) -> None:
        held = np.sort(labels[field.holders].astype(np.int64) << 32 | field.codes)
        starts = starts_of_runs(held)
        (groups, codes), records = pair_ends(held[starts]), np.diff(starts, append=len(held))
        sizes = np.bincount(groups, minlength=count)
        if sizes.max(initial=0) > most_values:
            kept = np.lexsort((-records, groups))[places_in_runs(sizes) < most_values]
            codes, records, sizes = codes[kept], records[kept], np.minimum(sizes, most_values)
        self._codes, self._records, self._sizes, self._starts = codes, records, sizes, np.cumsum(sizes) - sizes

    def value_pairs(self, left: Array, right: Array) -> ValuePairs:
        products = self._sizes[left] * self._sizes[right]
        pair = np.repeat(np.arange(len(left)), products)
        row, column = np.divmod(places_in_runs(products), self._sizes[right][pair])
        ours, theirs = self._starts[left][pair] + row, self._starts[right][pair] + column
        return ValuePairs(pair, self._codes[ours], self._codes[theirs], self._records[ours] * self._records[theirs])


class Groups:
    """`labels` gives each record's group, a number below `count`, or else below the number of records."""

    def __init__(self, fields: list[Field], labels: Array, most_values: int = 5, count: int = 0) -> None:
        self.labels = labels
        self.sizes = np.bincount(labels, minlength=count or len(labels))
        self.profiles = [Profile(field, labels, most_values, len(self.sizes)) for field in fields]
