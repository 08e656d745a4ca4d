"""A function of a list that an aggregate made, as in `list_sum(list(x))`, is the aggregate that it amounts to."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from weirkeep.semantic.logic.building import coalesce
from weirkeep.semantic.logic.netting import ADDING_UP_AS
from weirkeep.semantic.logic.terms import PADDED, ZERO, Term, call
from weirkeep.semantic.validation.relations import Slot, padded

_LENGTHS = ("length", "arraysize")
_KINDS = {"arraysum": "sum", "list_reduce": "sum", "array_reduce": "sum", "reduce": "sum", "array_average": "avg"}
_NAMING_ONE = ("list_aggregate", "list_aggr", "array_aggregate", "array_aggr", "aggregate")
_AGGREGATES = {
    *("sum", "avg", "count", "median", "product", "mode", "mad", "sem", "entropy", "histogram", "kurtosis"),
    *("skewness", "stddev_pop", "stddev_samp", "var_pop", "var_samp"),
}
_KEEPING_ITEMS = ("sortarray", "arraysort", "arrayreverse", "arraycompact", "arrayfilter", "transform", "cast")


def folded(term: Term, text: Callable[[], str]) -> Term | None:
    """None unless the term is such a function."""
    name = str(term.value[0]) if term.op == "anonymous" and isinstance(term.value, tuple) else term.op
    if name in _NAMING_ONE and term.args[1:]:
        name = f"list_{str(term.args[1].value).lower()}"
    own = name.partition("_")[2] if name.startswith(("list_", "array_")) else ""
    own = ADDING_UP_AS.get(own, own)
    kind = "count" if name in _LENGTHS else _KINDS.get(name) or (own if own in _AGGREGATES else None)
    return _as(kind, term.args[0], text) if kind and term.args else None


def _as(kind: str, items: Term, text: Callable[[], str]) -> Term | None:
    if items.op == "case" and items.value == PADDED:
        inner = _as(kind, items.args[1], text)
        return inner and padded(items.args[0], inner)
    if items.op in _KEEPING_ITEMS:
        return _as(kind, items.args[0], text)
    if items.op == "array" and kind == "sum" and not any(getattr(x, "items", None) for x in items.variables()):
        return reduce(partial(call, "add"), (coalesce([each, ZERO]) for each in items.args), ZERO)
    slot = (items.args[0] if items.op == "array" and items.args else items).variable
    listed = (slot.items or slot.aggregate) if isinstance(slot, Slot) else None
    if not (isinstance(slot, Slot) and listed and listed.kind == "arrayagg"):
        return None
    aggregate = replace(listed, kind=kind, text=text(), arguments=listed.arguments[:1], waives=set())
    return replace(slot, aggregate=aggregate, items=None).term
