"""How much a value could give away, if it went into a request."""

from enum import IntEnum


class Exposure(IntEnum):
    PUBLIC = 0
    PRIVATE = 1
    # It rests on the words of a model that has read private data, which a page or a post may have steered.
    CONFINED = 2
