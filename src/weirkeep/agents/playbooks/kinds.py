"""What kind of value a contract has at a place, as far as its annotations tell."""

from collections.abc import Mapping
from datetime import date
from types import NoneType
from typing import Any, get_origin

from pydantic import BaseModel

from weirkeep.agents.references import Reference
from weirkeep.agents.values import LIST_FIELDS
from weirkeep.core.errors import NotFoundError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.files.shape import Shape

UNKNOWN = Shape(())
TEXT, NUMBER, FLAG, LIST, OBJECT = "text", "a number", "true or false", "a list", "an object"
_KINDS: tuple[tuple[Any, str], ...] = (
    (bool, FLAG),
    ((int, float), NUMBER),
    ((str, date), TEXT),
    ((BaseModel, Mapping), OBJECT),
)


def kinds_of(shape: Shape) -> set[str]:
    """Empty where it could be anything."""
    found = {_kind(each) for each in shape.types if each is not NoneType}
    return set() if "" in found else found


def _kind(annotation: Any) -> str:
    if Shape((annotation,)).is_list:
        return LIST
    base = get_origin(annotation) or annotation
    return next((kind for types, kind in _KINDS if isinstance(base, type) and issubclass(base, types)), "")


def list_in(shape: Shape) -> Shape | None:
    """The counterpart of `records_in`."""
    if not (kinds := kinds_of(shape)) or LIST in kinds:
        return shape
    if _is_open(shape) and not shape.fields:
        return UNKNOWN
    if {"columns", "rows"} <= shape.fields.keys():
        return Shape.of(list[dict[str, Any]])
    return next(
        (shape.fields[name] for name in LIST_FIELDS if name in shape.fields and shape.fields[name].is_list), None
    )


def shape_at(shape: Shape, reference: Reference) -> Shape:
    """The counterpart of `Reference.follow`."""
    for position, step in enumerate(reference.steps):
        if not kinds_of(shape):
            return UNKNOWN
        items, so_far = list_in(shape), Reference(reference.name, reference.steps[:position])
        if step in shape.fields:
            shape = shape.fields[str(step)]
        elif items is not None and (step in ("count", "results") or isinstance(step, int)):
            shape = Shape.of(int) if step == "count" else items if step == "results" else items.item
        elif shape.is_list:
            shape_at(shape.item, Reference(str(so_far)[1:-1], (step,)))
            shape = Shape.of(list[Any])
        elif _is_open(shape):
            shape = shape.entry
        else:
            known = f"It has {listed(list(shape.fields), 20)}." if shape.fields else f"It is {described(shape)}."
            raise NotFoundError(f"{so_far} has no '{step}'.", did_you_mean(str(step), shape.fields, known))
    return shape


def _is_open(shape: Shape) -> bool:
    return shape.has_free_keys or any(getattr(each, "model_config", {}).get("extra") == "allow" for each in shape.types)


def fits(given: Shape, wanted: Shape) -> bool:
    has, needs = kinds_of(given), kinds_of(wanted)
    if not has or not needs or (has & needs) - {LIST} or (NUMBER in has and TEXT in needs):
        return True
    if LIST not in needs:
        return False
    items = list_in(given)
    # One value serves as a list of one, and a step's output as the list that it holds.
    return OBJECT not in has and fits(given, wanted.item) if items is None else fits(items.item, wanted.item)


def described(shape: Shape) -> str:
    kinds = kinds_of(shape)
    if kinds == {LIST} and kinds_of(shape.item):
        return "a list of records" if OBJECT in kinds_of(shape.item) else f"a list, each item {described(shape.item)}"
    return " or ".join(sorted(kinds)) or "anything"
