"""What many of the models at the boundaries put up with, or refuse."""

import re
from typing import Any

from pydantic import BeforeValidator

# A text serves as a list of one.
ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
# No database takes a NUL, or half of a surrogate pair.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def without_nulls(given: Any) -> Any:
    """For a model in which a key without a value counts as left out."""
    return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given
