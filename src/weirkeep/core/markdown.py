"""Text that stays text in Markdown."""

import re

# An underscore within a word is no markup, and Markdown is also read as it is written.
_ANYWHERE = r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)"
_MARKUP = re.compile(_ANYWHERE)
_EXTENDED_MARKUP = re.compile(rf"{_ANYWHERE}|[>&#$@]|:(?=//)|(?<=www)\.")


def escaped(text: str, *, extended: bool = False) -> str:
    """`extended` is for a reader that also makes links of bare addresses and formulas of dollars."""
    return (_EXTENDED_MARKUP if extended else _MARKUP).sub(r"\\\g<0>", text)
