"""A record that fits two different entities, as `J. Smith` fits John and Jane, is given to neither."""

import numpy as np

from weirkeep.knowledge.resolution.groups import Groups
from weirkeep.knowledge.resolution.scales import Array
from weirkeep.knowledge.resolution.scoring import Scorer

# A rival this many bits behind takes a twentieth of the probability.
RIVAL_MARGIN = 4.25
_CLEAR_DISAGREEMENT = -3
_SLIGHT = -1
_AT_ONCE = 5_000


def are_rivals(scorer: Scorer, groups: Groups, subject: Array, first: Array, second: Array) -> Array:
    """Whether the two are unlikely to be one, and disagree in a part where the subject takes neither's side."""
    rivals = np.zeros(len(subject), bool)
    apart = np.flatnonzero(scorer.totals(groups, first, second) <= 0)
    for start in range(0, len(apart), _AT_ONCE):
        at = apart[start : start + _AT_ONCE]
        between = scorer.scores(groups, first[at], second[at]).bits
        sides = [scorer.scores(groups, subject[at], side[at]).bits for side in (first, second)]
        undecided = (between < 0) & (np.minimum(*sides) > _SLIGHT)
        rivals[at] = (between * undecided).sum(axis=0) <= _CLEAR_DISAGREEMENT
    return rivals
