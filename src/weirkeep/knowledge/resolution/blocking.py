"""The pairs of records worth comparing, whose number grows with the number of records and not with its square."""

from array import array
from collections.abc import Sequence

import numpy as np

from weirkeep.knowledge.resolution.keys import NAME_PART, WHOLE_NAME, keys_of
from weirkeep.knowledge.resolution.records import Record
from weirkeep.knowledge.resolution.scales import Array
from weirkeep.knowledge.resolution.spelling import distinct, pair_codes, places_in_runs, starts_of_runs

_PAIRS_PER_RECORD = 60
_PAIRS_AT_LEAST = 300_000
_LARGEST_BLOCK = 200
# In a block too large for all its pairs, a record meets this many of the next, if the key is of its name.
_WINDOWS = {WHOLE_NAME: 4, NAME_PART: 1}


def candidate_pairs(records: Sequence[Record], kind: str) -> Array:
    """As `pair_codes`. The records are sorted, so neighbours in a block are alike."""
    hashes, lengths = array("q"), []
    for record in records:
        keys = keys_of(record, kind)
        # The lowest three bits carry the window.
        hashes.extend([hash(key) & ~7 | _WINDOWS.get(key[0], 0) for key in keys])
        lengths.append(len(keys))
    order = np.argsort(np.asarray(hashes), kind="stable")
    ordered = np.asarray(hashes)[order]
    members = np.repeat(np.arange(len(records), dtype=np.int32), lengths)[order]
    del hashes, order
    starts = starts_of_runs(ordered)
    sizes = np.diff(starts, append=len(ordered))
    starts, sizes = starts[sizes > 1], sizes[sizes > 1]
    largest = _largest_affordable(sizes, max(_PAIRS_AT_LEAST, _PAIRS_PER_RECORD * len(records)))
    reach = np.repeat(np.where(sizes <= largest, sizes, ordered[starts] & 7), sizes)
    places = places_in_runs(sizes)
    reach = np.minimum(reach, np.repeat(sizes, sizes) - places - 1)
    at = np.repeat(starts, sizes) + places
    found = [np.zeros(0, np.int64)]
    for step in range(1, int(reach.max(initial=0)) + 1):
        at, reach = at[reach >= step], reach[reach >= step]
        found.append(distinct(pair_codes(members[at], members[at + step])))
    return distinct(np.concatenate(found))


def _largest_affordable(sizes: Array, budget: int) -> int:
    blocks = np.bincount(sizes[sizes <= _LARGEST_BLOCK], minlength=3)
    size = np.arange(len(blocks))
    return max(2, int(np.searchsorted(np.cumsum(blocks * size * (size - 1) // 2), budget, side="right")) - 1)
