"""The repeating elements of an XML document of any size, one at a time."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Self
from xml.etree.ElementTree import Element, TreeBuilder

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.files.source import NoRecordsError, Source
from weirkeep.files.xml_paths import XmlPath, as_value, local, parse_paths
from weirkeep.files.xml_syntax import XmlParser, xml_text


@dataclass(frozen=True)
class XmlQuery:
    """A field's path starts at the record, or with `/` at the root, for a value that stands above the records."""

    text: str
    records: tuple[XmlPath, ...]
    fields: Mapping[str, tuple[XmlPath, ...]] = field(default_factory=dict)
    lists: Collection[str] = ()

    @classmethod
    def of(cls, records: str, fields: Mapping[str, str], namespaces: Mapping[str, str], lists: Collection[str]) -> Self:
        paths = parse_paths(records, namespaces)
        if any(path.attribute or not path.steps for path in paths):
            raise InvalidInputError(f"'{records}' does not lead to elements.", "Name the element that repeats.")
        return cls(records, paths, {name: parse_paths(path, namespaces) for name, path in fields.items()}, lists)


def xml_records(source: Source, query: XmlQuery) -> Iterator[dict[str, Any]]:
    walk = _Walk(source.name, query)
    for chunk in chain(xml_text(source), [""]):
        walk.parser.feed(chunk, holding_from=walk.holding_from)
        yield from walk.records
        walk.records.clear()
    if not walk.last_record:
        names = list(walk.names)
        fix = f"Its elements include {listed(names, 12)}. If it may hold none, set 'allow_empty: true'."
        if (wanted := local(query.records[0].steps[-1])) not in names:
            fix = did_you_mean(wanted, names, fix)
        raise NoRecordsError(f"The results_path '{query.text}' matches nothing in {source.name}.", fix)


def xml_tree(chunks: Iterable[str], name: str) -> Element:
    """The whole of a small document."""
    parser, builder = XmlParser(name), TreeBuilder()
    parser.expat.StartElementHandler, parser.expat.EndElementHandler = builder.start, builder.end
    parser.expat.CharacterDataHandler = builder.data
    for chunk in chain(chunks, [""]):
        parser.feed(chunk)
    return builder.close()


class _Walk:
    """Only records and the values above them are built as trees. The rest goes by as a stack of names."""

    def __init__(self, name: str, query: XmlQuery) -> None:
        self.parser = XmlParser(name)
        self.records: list[dict[str, Any]] = []
        self.names: dict[str, None] = {}
        self.holding_from: int | None = None
        # An element's place is the offsets of itself and its ancestors, which tell apart those of one name.
        self.last_record: tuple[list[str], list[int]] | None = None
        self._query = query
        self._outer_paths = [path for paths in query.fields.values() for path in paths if path.from_root]
        self._outer: dict[XmlPath, tuple[list[int], str | None]] = {}
        self._tags: list[str] = []
        self._place: list[int] = []
        self._roles: dict[tuple[str, ...], tuple[bool, list[XmlPath]]] = {}
        self._pass_by()

    def _pass_by(self) -> None:
        expat = self.parser.expat
        expat.StartElementHandler, expat.EndElementHandler, expat.CharacterDataHandler = self._start, self._end, None
        self.holding_from = None

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._tags.append(tag)
        self._place.append(self.parser.expat.CurrentByteIndex)
        is_record, outer = self._roles.get(tuple(self._tags)) or self._new_role()
        for path in outer:
            if path.attribute:
                self._keep(path, Element(tag, attributes))
        if is_record or any(not path.attribute for path in outer):
            self._build(tag, attributes, is_record, [path for path in outer if not path.attribute])

    def _end(self, _: str) -> None:
        self._tags.pop()
        self._place.pop()

    def _new_role(self) -> tuple[bool, list[XmlPath]]:
        tags, paths = self._tags, self._query.records
        if len(tags) > limits.XML_DEPTH:
            raise self.parser.too_deep()
        if len(tags) == 1 and all(path.from_root and not path.shared(tags) for path in paths):
            found, expected = (f"'{{{tag}'" if "}" in tag else f"'{tag}'" for tag in (tags[0], paths[0].steps[0]))
            cause = f"{self.parser.where}: the root element is {found}, not {expected}."
            raise InvalidInputError(cause, "Check the file, and the results_path.")
        role = any(path.ends_at(tags) for path in paths), [path for path in self._outer_paths if path.ends_at(tags)]
        if len(self._roles) < 10_000:
            self._roles[tuple(tags)] = role
            self.names[local(tags[-1])] = None
        return role

    def _build(self, tag: str, attributes: dict[str, str], is_record: bool, outer: list[XmlPath]) -> None:
        expat, builder = self.parser.expat, TreeBuilder()
        root, close = builder.start(tag, attributes), builder.end

        def end(name: str) -> None:
            if close(name) is root:
                # A path may lead to a part of an element that another path takes whole.
                for path in self._outer_paths:
                    if path in outer:
                        self._keep(path, root)
                    elif len(path.steps) > len(self._tags) == path.shared(self._tags):
                        within = XmlPath(path.steps[len(self._tags) :], path.attribute, from_root=False)
                        self._outer[path] = self._place.copy(), next(iter(within.values(root)), None)
                if is_record:
                    self._emit(root)
                self._end(name)
                self._pass_by()

        expat.StartElementHandler, expat.EndElementHandler, expat.CharacterDataHandler = (
            builder.start,
            end,
            builder.data,
        )
        self.holding_from = self._place[-1]

    def _keep(self, path: XmlPath, element: Element) -> None:
        if self.last_record:
            tags, place = self.last_record
            if _is_near(path, self._place, tags, place) and not self._outer_value(path, tags, place):
                raise InvalidInputError(
                    f"{self.parser.where}: '{local(element.tag)}' comes after the records that need it.",
                    "Point 'results_path' at the element that holds both.",
                )
        self._outer[path] = self._place.copy(), path.value_of(element)

    def _outer_value(self, path: XmlPath, tags: list[str], place: list[int]) -> str | None:
        kept = self._outer.get(path)
        return kept[1] if kept and _is_near(path, kept[0], tags, place) else None

    def _emit(self, element: Element) -> None:
        query = self._query
        self.last_record = self._tags.copy(), self._place.copy()
        if query.fields:
            self.records.append({name: self._field(name, paths, element) for name, paths in query.fields.items()})
            return
        if _is_too_deep(element):
            raise self.parser.too_deep()
        value = as_value(element, query.lists)
        self.records.append(value if isinstance(value, dict) else {local(element.tag): value})

    def _field(self, name: str, paths: tuple[XmlPath, ...], element: Element) -> Any:
        values: list[str] = []
        for path in paths:
            if path.from_root:
                values = [value] if (value := self._outer_value(path, self._tags, self._place)) else []
            else:
                values = path.values(element)
            if values:
                break
        return values if name in self._query.lists or len(values) > 1 else next(iter(values), None)


def _is_near(path: XmlPath, found_at: list[int], tags: list[str], place: list[int]) -> bool:
    """Whether a value belongs to a record: where its path and the record's part, they are in the same element."""
    shared = path.shared(tags)
    return found_at[:shared] == place[:shared]


def _is_too_deep(element: Element) -> bool:
    # It and its innermost children count too.
    level, depth = [element], 2
    while level := [child for parent in level for child in parent if len(child)]:
        depth += 1
    return depth > limits.XML_DEPTH
