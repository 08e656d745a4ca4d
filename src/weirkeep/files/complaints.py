"""Pydantic's errors in the words of someone who edits the file."""

import re

from pydantic_core import ErrorDetails

from weirkeep.core.errors import did_you_mean
from weirkeep.core.wording import listed
from weirkeep.files.shape import Place, Shape

# A model may take the keys under this one as if they stood beside it.
LIFTED = "config"
_SECTION = "should hold 'key: value' lines", "Put a space after each colon, and indent the keys of a section alike."
_LIST = "should be a list", "Start each item with '- ', or write [a, b]."
_WORDING = {
    **dict.fromkeys(("model_type", "model_attributes_type", "dict_type"), _SECTION),
    **dict.fromkeys(("list_type", "tuple_type", "set_type", "frozen_set_type"), _LIST),
    **dict.fromkeys(
        ("int_parsing", "int_type", "int_from_float"), ("should be a whole number", "Write digits only, with no unit.")
    ),
    **dict.fromkeys(
        ("float_parsing", "float_type"), ("should be a number", "Write it with a decimal point and no unit.")
    ),
    **dict.fromkeys(("bool_parsing", "bool_type"), ("should be true or false", "")),
    "string_type": ("should be text", "Put it in quotes."),
    "missing": ("is missing", "Add it."),
}


def dotted(place: Place) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{_shown(step)}" for step in place).removeprefix(".")


def _shown(key: str) -> str:
    # A missing space, as in {password:hunter2}, makes the value part of the key.
    start = re.split(r"[:=]", key)[0][:60]
    return key if start == key else f"{start}…"


def subject_at(place: Place) -> str:
    return f"'{dotted(place)}'" if place else "the file"


def cause_and_fix(error: ErrorDetails) -> tuple[str, str]:
    kind, context = error["type"], error.get("ctx", {})
    if error["input"] is None and kind.endswith("_type"):
        return "has no value", "Give it one or remove it; to mean the word null, put it in quotes."
    if kind in _WORDING:
        return _WORDING[kind]
    if kind in ("literal_error", "enum"):
        choices = re.findall(r"'([^']*)'", context["expected"])
        return f"should be {context['expected']}", did_you_mean(str(error["input"]), choices)
    if kind == "union_tag_invalid":
        choices = re.findall(r"'([^']*)'", context["expected_tags"])
        cause = f"needs {context['discriminator']} to be one of {context['expected_tags']}"
        return cause, did_you_mean(context["tag"], choices)
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    _, should, rest = message.partition(" should ")
    return (f"should {rest}" if should and kind != "value_error" else f"is not valid: {message}"), ""


def key_advice(place: Place, root: Shape) -> str:
    if place[-2:-1] == (LIFTED,) and LIFTED not in root.at(place[:-2]).fields:
        place = (*place[:-2], place[-1])
    key, known = str(place[-1]), list(root.at(place[:-1]).fields)
    if key in known:
        return "It belongs to another type; remove it."
    elsewhere = [found for found, _ in root.places() if isinstance(found[-1], str) and found[-1] not in known]
    homes = [_home(found[:-1]) for found in elsewhere if found[-1] == key]
    if homes:
        return f"It belongs {' or '.join(homes[:3])}; check its indentation."
    for found in elsewhere:
        if dotted(found) == key:
            return f"Write '{found[-1]}' on a line of its own, indented {_home(found[:-1])}."
    return did_you_mean(key, known, f"The keys here are {listed(known, 20)}." if known else "Remove it.")


def _home(place: Place) -> str:
    if place and isinstance(place[-1], int):
        return f"in an item of '{dotted(place[:-1])}'"
    return f"under '{dotted(place)}'" if place else "at the top level"
