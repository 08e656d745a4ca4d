"""Turns a Pydantic model and what is written for it into the fields of a form, however deeply they nest."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AliasChoices, BaseModel
from pydantic.fields import FieldInfo

from weirkeep.agents.composing.entries import Reading, longhand, shown
from weirkeep.agents.composing.offers import Offer, fitting, record_fields
from weirkeep.agents.composing.wording import LONG_TEXTS, NAMES_A_FIELD, RARE, label_of
from weirkeep.agents.playbooks.kinds import FLAG, LIST, OBJECT, TEXT, kinds_of
from weirkeep.files.shape import Place, Shape

Choice = tuple[str, str]
Control = Literal["text", "textarea", "select", "ticks", "section", "list", "mapping"]
# With a type after it, a choice that declares an input of the playbook.
NEW_INPUT = "{+}"


@dataclass
class Field:
    place: Place
    label: str
    hint: str = ""
    control: Control = "section"
    reading: Reading = "text"
    value: Any = None
    default: str = ""
    is_needed: bool = False
    is_folded: bool = False
    is_removable: bool = False
    choices: Sequence[Choice] = ()
    # What may be picked in place of a value: references, or usual values.
    picks: Sequence[Choice] = ()
    suggestions: Sequence[str] = ()
    children: list["Field"] = field(default_factory=list)
    # What can be added to it, each as JSON with its label.
    additions: Sequence[Choice] = ()
    faults: list[str] = field(default_factory=list)

    @property
    def shown(self) -> str:
        return shown(self.value, self.reading)

    @property
    def ticked(self) -> list[str]:
        return [shown(each, "text") for each in (self.value if isinstance(self.value, list) else [self.value]) if each]

    @property
    def has_faults(self) -> bool:
        return any(each.faults for each in self.all())

    def all(self) -> Iterator["Field"]:
        yield self
        for child in self.children:
            yield from child.all()

    def child(self, key: str | int) -> "Field | None":
        """The last, since a step's own name comes before an input that is called `name`."""
        return next((each for each in reversed(self.children) if each.place[-1] == key), None)


@dataclass
class Forms:
    # By key: the values that it can have here, the type that it really has, and values to suggest.
    choices: Mapping[str, Sequence[Choice]] = field(default_factory=dict)
    types: Mapping[str, Any] = field(default_factory=dict)
    suggestions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    offers: Sequence[Offer] = ()

    def fields(self, model: type[BaseModel], place: Place, value: Any, keys: Collection[str] = ()) -> list[Field]:
        """Only `keys`, in their order, if there are any."""
        given, found = value if isinstance(value, dict) else {}, {}
        lifted = given["config"] if isinstance(given.get("config"), dict) and "type" in given else {}
        for name, info in model.model_fields.items():
            spellings = spellings_of(name, info)
            if not keys or spellings[0] in keys:
                key = next((each for each in spellings if each in given or each in lifted), spellings[0])
                at, written = (
                    ((*place, "config", key), lifted[key]) if key in lifted else ((*place, key), given.get(key))
                )
                found[spellings[0]] = self.declared(at, info, written)
        return [found[key] for key in keys or found]

    def declared(self, place: Place, info: FieldInfo, value: Any, name: str = "", *, is_input: bool = False) -> Field:
        name = name or str(place[-1])
        found = self.of(place, self.types.get(name, info.annotation), value, name, is_input=is_input)
        found.hint, found.is_needed = (info.description or "").rstrip("."), info.is_required()
        found.hint += "; one a line" * (found.reading == "lines")
        found.is_folded = name in RARE and value is None and not found.is_needed
        if isinstance(info.default, str | int | float):
            found.default = shown(info.default, "text")
        return found

    def of(self, place: Place, annotation: Any, value: Any, name: str, *, is_input: bool = False) -> Field:
        options, value = _options(annotation), longhand(place, value)
        found, shape = Field(place, label_of(name), value=value), Shape.of(annotation)
        models = [each for each in options if isinstance(each, type) and issubclass(each, BaseModel)]
        items = next((get_args(each)[0] for each in options if Shape((each,)).is_list and get_args(each)), None)
        if models and isinstance(value, dict | None):
            return self._section(found, models, is_optional=NoneType in shape.types)
        if shape.item.fields and isinstance(value, list | None):
            return self._list(found, items)
        if shape.has_free_keys and (isinstance(value, dict) or (value is None and TEXT not in kinds_of(shape))):
            return self._mapping(found, next(get_args(each)[1] for each in options if Shape((each,)).has_free_keys))
        self._leaf(found, name, shape, _literals(annotation if items is None else items))
        if is_input or not kinds_of(shape) or OBJECT in kinds_of(shape.item):
            found.picks = [(str(each.reference), each.label) for each in fitting(self.offers, name, shape)]
        if is_input and found.control != "ticks":
            found.picks = [*found.picks, (NEW_INPUT + input_type(shape), "Ask for it: a new input of the playbook")]
        if found.control == "select":
            found.choices, found.picks = list((dict(found.choices) | dict(found.picks)).items()), ()
        return found

    def _leaf(self, found: Field, name: str, shape: Shape, literals: list[Choice]) -> None:
        kinds, inner = kinds_of(shape), kinds_of(shape.item)
        choices = [*self.choices.get(name, literals)] or [("true", "Yes"), ("false", "No")] * (kinds == {FLAG})
        found.control, found.reading = "text", "text" if kinds == {TEXT} else "any"
        if kinds == {LIST} and OBJECT not in inner:
            found.reading = "lines" if name == "triggers" else "list" if inner == {TEXT} else "values"
        if name in LONG_TEXTS or "\n" in found.shown:
            found.control = "textarea"
        if choices or name in self.choices:
            is_reference = isinstance(found.value, str) and "{" in found.value
            found.control = "select" if not shape.is_list else "text" if is_reference else "ticks"
            written = found.ticked if found.control == "ticks" else [found.shown]
            found.choices = choices + [(each, each) for each in written if each and each not in dict(choices)]
        found.suggestions = self.suggestions.get(name, ())
        if NAMES_A_FIELD.fullmatch(name):
            found.suggestions = [*self.suggestions.get("field", ()), *record_fields(self.offers)]

    def _section(self, found: Field, models: list[type[BaseModel]], *, is_optional: bool) -> Field:
        tag = (found.value or {}).get("type")
        model = models[0] if len(models) == 1 else next((each for each in models if tag_of(each) == tag), None)
        if is_optional and found.value is None:
            found.additions = [("{}", found.label.lower())]
        elif model is None:
            found.children = [Field((*found.place, "type"), "Type", control="select", value=tag)]
            found.children[0].choices = [(each, label_of(each)) for each in [*map(tag_of, models), shown(tag, "text")]]
        else:
            found.children = self.fields(model, found.place, found.value)
            if len(models) > 1:
                found.label = label_of(str(tag))
                found.children = [each for each in found.children if each.place[-1] != "type"]
        found.is_removable = is_optional and found.value is not None
        return found

    def _list(self, found: Field, item: Any) -> Field:
        found.control, tags = "list", [tag_of(each) for each in _options(item)]
        one = re.sub("s$", "", found.label.lower())
        for at, value in enumerate(found.value or []):
            found.children.append(self.of((*found.place, at), item, value, f"{one} {at + 1}"))
            found.children[-1].is_removable = True
        found.additions = (
            [(json.dumps({"type": tag}), label_of(tag)) for tag in tags] if len(tags) > 1 else [("{}", one)]
        )
        return found

    def _mapping(self, found: Field, entry: Any) -> Field:
        found.control = "mapping"
        found.additions = [("{}" if Shape.of(entry).fields else '""', "name")]
        for key, value in (found.value or {}).items():
            found.children.append(self.of((*found.place, key), entry, value, ""))
            found.children[-1].label, found.children[-1].is_removable = key, True
        return found


def mark(form: Field, place: Place, message: str) -> None:
    """A problem with something missing stands at the part that lacks it, and names it in quotes."""
    around = [each for each in form.all() if place[: len(each.place)] == each.place]
    if not around:
        return
    found = max(reversed(around), key=lambda each: len(each.place))
    if named := re.search(
        r"'([^' ]*[\].])?([\w-]+)' (is missing|is required|is needed|should|takes|needs|must)", message
    ):
        is_inside = len(place) == len(found.place)
        found = (is_inside and found.child(named[2])) or found
    if found is not form or place == form.place:
        found.faults.append(message)


def spellings_of(name: str, info: FieldInfo) -> list[str]:
    if isinstance(alias := info.validation_alias, AliasChoices):
        return [str(each) for each in alias.choices]
    return [alias if isinstance(alias, str) else name]


def tag_of(model: Any) -> str:
    tags = _literals(info.annotation) if (info := getattr(model, "model_fields", {}).get("type")) else []
    return tags[0][0] if tags else ""


def input_type(shape: Shape) -> str:
    if shape.is_list:
        return {"string": "string[]", "object": "record[]"}.get(input_type(shape.item), "array")
    names = {getattr(get_origin(each) or each, "__name__", "") for each in shape.types}
    known = {"str": "string", "float": "number", "int": "integer", "bool": "boolean", "dict": "object"}
    return next(
        (kind for name, kind in (known | {"date": "date", "datetime": "datetime"}).items() if name in names), "any"
    )


def _options(annotation: Any) -> list[Any]:
    origin, args = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, UnionType):
        return [found for each in (args[:1] if origin is Annotated else args) for found in _options(each)]
    return [] if annotation is NoneType else [annotation]


def _literals(annotation: Any) -> list[Choice]:
    values: list[Any] = []
    for each in _options(annotation):
        if isinstance(each, type) and issubclass(each, Enum):
            values += [member.value for member in each]
        elif get_origin(each) is Literal:
            values += get_args(each)
        else:
            return []
    return [(shown(each, "text"), label_of(shown(each, "text"))) for each in values]
