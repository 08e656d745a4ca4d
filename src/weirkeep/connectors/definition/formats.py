"""An endpoint's `extraction`: how records are taken out of a page, a file or a feed."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from weirkeep.connectors.definition.entities import EntityField, RelationshipField
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.sections import Section
from weirkeep.files.decoding import known_encoding
from weirkeep.files.xml_stream import XmlQuery

Format = Literal["html_table", "css", "csv", "json", "jsonl", "xml", "xlsx", "pdf", "feed"]
# For each type of connector that reads an `extraction`, the formats that it may name.
FORMATS: dict[str, tuple[Format, ...]] = {
    "web_scraper": ("html_table", "css"),
    "file_parser": ("csv", "json", "jsonl", "xml", "xlsx", "pdf"),
    "rss_feed": ("feed",),
}
_PAGE_KEYS = ("selector", "next_page", "form", "empty_text", "encoding")
_KEYS: dict[Format, tuple[str, ...]] = {
    "html_table": (*_PAGE_KEYS, "columns"),
    "css": (*_PAGE_KEYS, "fields", "lists"),
    "csv": ("members", "encoding", "columns", "separator", "header"),
    "json": ("members", "encoding", "results_path"),
    "jsonl": ("members", "encoding", "allow_empty"),
    "xml": ("members", "encoding", "results_path", "fields", "namespaces", "lists", "allow_empty"),
    "xlsx": ("members", "columns", "sheet", "header"),
    "pdf": ("members",),
    "feed": ("encoding",),
}
_NEEDED: dict[Format, tuple[str, ...]] = {"css": ("selector", "fields"), "xml": ("results_path",)}


def _checked_selector(selector: str) -> str:
    from cssselect import HTMLTranslator, SelectorError

    try:
        HTMLTranslator().css_to_xpath(selector)
    except (SelectorError, RecursionError):
        raise ValueError("a CSS selector such as 'table.results' is expected") from None
    return selector


def _checked_encoding(name: str) -> str:
    if not known_encoding(name):
        raise ValueError("an encoding such as utf-8, windows-1250 or shift_jis is expected")
    return name


def split_field(text: str) -> tuple[str, str | None]:
    """`a.title@href` as its selector and attribute. With no selector, or `.`, it means the record's own element."""
    found = re.fullmatch(r"(.*)@([\w:.-]+)", text.strip())
    selector, attribute = (found[1].rstrip(), found[2]) if found else (text.strip(), None)
    return "" if selector == "." else selector, attribute


Selector = Annotated[str, AfterValidator(_checked_selector)]
Name = Annotated[str, Field(min_length=1)]


class TableColumn(Section):
    """`attribute`, such as `href`, is read from the cell or the first element in it that has one."""

    header: Name
    field: Name
    attribute: str | None = None


class Form(Section):
    """A form to fetch first, for its hidden fields and cookies. `url` defaults to the endpoint's own."""

    url: str | None = None
    selector: Selector = "form"
    submit: str | None = None


class Extraction(Section):
    type: Format
    selector: Selector | None = None
    columns: tuple[TableColumn, ...] = ()
    fields: dict[str, Name] = Field(default_factory=dict)
    next_page: Selector | None = None
    form: Form | None = None
    empty_text: Name | None = None
    results_path: str | None = None
    namespaces: dict[str, str] = Field(default_factory=dict)
    lists: tuple[Name, ...] = ()
    encoding: Annotated[str, AfterValidator(_checked_encoding)] | None = None
    separator: str | None = None
    header: bool | None = None
    sheet: Name | None = None
    members: Name | None = None
    allow_empty: bool = False
    entity_extraction: tuple[EntityField, ...] = ()
    relationships: tuple[RelationshipField, ...] | None = None

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: Any) -> Any:
        separator = "\t" if given in ("\\t", "tab") else given
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError("one character, such as ';', or the word tab is expected")
        return separator

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        given = self.model_dump(exclude_defaults=True).keys() - {"type", "entity_extraction", "relationships"}
        problems = [f"{self.type} has no use for '{key}'" for key in sorted(given - set(_KEYS[self.type]))]
        problems += [f"{self.type} needs '{key}'" for key in _NEEDED.get(self.type, ()) if key not in given]
        names = [column.field for column in self.columns]
        problems += [f"two columns fill '{name}'" for name in sorted(set(names)) if names.count(name) > 1]
        if problems:
            raise ValueError("; ".join(problems))
        return self

    @model_validator(mode="after")
    def _has_sound_paths(self) -> Self:
        try:
            if self.type == "xml":
                XmlQuery.of(self.results_path or "", self.fields, self.namespaces, self.lists)
        except WeirkeepError as error:
            raise ValueError(str(error)) from None
        if self.type == "css":
            for text in self.fields.values():
                _checked_selector(split_field(text)[0] or "*")
        return self

    @property
    def field_names(self) -> list[str]:
        """The fields that every record has. Empty where only the source can tell."""
        return [column.field for column in self.columns] or list(self.fields)


def implied_extraction(address: str) -> Extraction | None:
    """For a file whose name tells its format, where that format needs nothing more said."""
    found = re.search(r"\.(csv|tsv|json|jsonl|ndjson|xlsx|pdf)(\.(gz|bz2|xz|zip))?(\?\w+=.*)?$", address.lower())
    return found and Extraction.model_validate({"type": {"tsv": "csv", "ndjson": "jsonl"}.get(found[1], found[1])})
