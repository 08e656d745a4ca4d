"""An operation's parameters and request body, as the parameters of an endpoint."""

import re
from collections.abc import Collection, Iterator
from typing import Any, get_args

from anyascii import anyascii

from weirkeep.connectors.definition.values import PLACEHOLDER, ValueType
from weirkeep.connectors.openapi.access import Notes
from weirkeep.connectors.openapi.nodes import Node, Schema
from weirkeep.core.names import unused_name

Draft = dict[str, Any]
_PLACES = {"path": "path", "query": "query", "header": "header", "formData": "form"}
_SEPARATORS = {"csv": ",", "ssv": " ", "pipes": "|", "form": ",", "spaceDelimited": " ", "pipeDelimited": "|"}
_FORM = "application/x-www-form-urlencoded"
_MOST_DESCRIPTION = 200


def identifier(text: str) -> str:
    """`listPetsByID` as `list_pets_by_id`."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", anyascii(text))
    return re.sub(r"[^a-z0-9]+", "_", words.lower()).strip("_")[:56].rstrip("_")


def summary(*texts: Node) -> str:
    text = next((each.text for each in texts if each.text), "")
    return text if len(text) <= _MOST_DESCRIPTION else text[:_MOST_DESCRIPTION].rsplit(" ", 1)[0] + "…"


def json_content(content: Node) -> Node | None:
    return next((each for kind, each in content.entries().items() if re.search(r"json\b|\*/\*", kind)), None)


def parameters_of(
    path: str, item: Node, operation: Node, signed: Collection[str], notes: Notes
) -> tuple[str, list[Draft]]:
    """The path with its parameters' names, and the parameters. `signed` are those that the credentials fill."""
    declared = {(each["in"].text, each["name"].text): each for each in (*item["parameters"], *operation["parameters"])}
    found = [each for (place, name), node in declared.items() for each in _declared(place, name, node, notes)]
    found += _request_body(operation["requestBody"], notes)
    placeholders = list(dict.fromkeys(PLACEHOLDER.findall(path)))
    in_path = {each["name"]: each for each in found if each["in"] == "path"}
    ordered: list[Draft] = [
        in_path.get(name, {"name": name, "in": "path"}) | {"required": True} for name in placeholders
    ]
    ordered += [each for each in found if each["in"] != "path" and each["name"].lower() not in signed]
    named: dict[str, Draft] = {}
    for each in ordered:
        name = unused_name(identifier(each["name"]) or "value", [*named, "base_url"])
        named[name] = each | {"name": name} | ({"sent_as": each["name"]} if each["name"] != name else {})
    renamed = {each.pop("sent_as", name): name for name, each in named.items() if each["in"] == "path"}
    return PLACEHOLDER.sub(lambda found: f"{{{renamed[found[1]]}}}", path), list(named.values())


def _declared(place: str, name: str, node: Node, notes: Notes) -> Iterator[Draft]:
    schema = Schema(node["schema"] or node)
    if place == "body":
        yield from _properties(schema, "body", notes)
    elif place == "header" and name.lower() in ("accept", "content-type"):
        return
    elif place == "header" and name.lower() == "authorization":
        notes.append("its Authorization header was left out; connection.auth is the place for it.")
    elif not node:
        notes.append("a parameter that is defined elsewhere was left out.")
    elif place not in _PLACES or schema.type == "file":
        notes.append(f"the parameter '{name}' was left out, since it is a {'file' if place in _PLACES else place}.")
    elif schema.type == "object" and node["style"].text in ("", "form", "deepObject") and schema.properties:
        for each in _properties(schema, _PLACES[place], notes):
            yield each | ({"name": f"{name}[{each['name']}]"} if node["style"].text == "deepObject" else {})
    elif schema.type == "object":
        notes.append(f"the parameter '{name}' was left out, since it is an object with no named keys.")
    else:
        draft = _parameter(name, schema, _PLACES[place], node, required=node["required"].value is True)
        yield draft | ({"separator": separator} if schema.type == "array" and (separator := _separator(node)) else {})


def _separator(node: Node) -> str | None:
    if not node["schema"]:
        return _SEPARATORS.get(node["collectionFormat"].text or "csv")
    style, explode = node["style"].text or "form", node["explode"].value
    return None if explode or (explode is None and style == "form") else _SEPARATORS.get(style)


def _request_body(body: Node, notes: Notes) -> Iterator[Draft]:
    if (content := json_content(body["content"])) is not None:
        yield from _properties(Schema(content["schema"]), "body", notes)
    elif _FORM in body["content"].entries():
        yield from _properties(Schema(body["content"][_FORM]["schema"]), "form", notes)
    elif body["content"]:
        notes.append(f"its body was left out, since it is {', '.join(body['content'].entries())}.")


def _properties(schema: Schema, place: str, notes: Notes) -> Iterator[Draft]:
    if not schema.properties:
        notes.append("its body was left out, since it is not an object with named keys.")
    required = schema.required
    for name, node in schema.properties.items():
        if place == "body" and "." in name:
            notes.append(f"'{name}' was left out of its body, since a dot there nests a key.")
        elif node["readOnly"].value is not True:
            yield _parameter(name, Schema(node), place, node, required=name in required)


def _parameter(name: str, schema: Schema, place: str, node: Node, *, required: bool) -> Draft:
    kind = _value_type(schema)
    draft: Draft = {
        "name": name,
        "type": None if kind == "string" else kind,
        "items": _value_type(schema.items) if kind == "array" else None,
        "in": place,
        "required": required or None,
        "description": summary(node["description"], schema["description"]) or None,
        "enum": [each.scalar for each in schema["enum"] if _is_a(kind, each.scalar)] or None,
    }
    # An optional parameter's default is the server's to apply: sent along, it would overwrite a stored value.
    values = {"default": schema["default"].scalar if required else None}
    values["example"] = (node["example"] or schema["example"]).scalar if required else None
    if kind in ("integer", "number"):
        values |= {bound: schema[bound].number for bound in ("minimum", "maximum")}
    draft |= {key: value for key, value in values.items() if _is_a(kind, value)}
    draft |= {key: None for key in ("default", "example") if draft["enum"] and draft.get(key) not in draft["enum"]}
    return {key: value for key, value in draft.items() if value is not None}


def _value_type(schema: Schema) -> str:
    if schema.type == "string":
        return {"date": "date", "date-time": "datetime"}.get(schema["format"].text, "string")
    return schema.type if schema.type in get_args(ValueType) else "string"


def _is_a(kind: str, value: Any) -> bool:
    return type(value) in {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)}.get(
        kind, ()
    )
