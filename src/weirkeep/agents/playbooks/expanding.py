"""Replaces the references in a step's inputs. It walks what the author wrote, so data is never expanded again."""

from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto
from typing import Any

from weirkeep.agents.expressions import parse, with_literals
from weirkeep.agents.references import Reference, as_text, pieces, text_of_all, whole_reference
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.shape import Place

Scope = Mapping[str, Any]


class Language(Enum):
    """What a text among a step's inputs is written in."""

    TEXT = auto()
    SQL = auto()
    # Worked out before the step.
    CONDITION = auto()
    # Worked out by the action, for each record.
    EXPRESSION = auto()


def language_at(place: Place) -> Language:
    keys = [step for step in place if isinstance(step, str)]
    if keys in (["sql"], ["where"]):
        return Language.SQL
    if keys == ["destinations", "condition"]:
        return Language.CONDITION
    if keys[-2:] in (["operations", "expression"], ["transforms", "expression"]):
        return Language.EXPRESSION
    return Language.TEXT


def with_texts(value: Any, change: Callable[[str, Place], Any], place: Place = ()) -> Any:
    if isinstance(value, dict):
        return {key: with_texts(item, change, (*place, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change, (*place, index)) for index, item in enumerate(value)]
    return change(value, place) if isinstance(value, str) else value


def texts_in(value: Any) -> list[tuple[Place, str]]:
    found: list[tuple[Place, str]] = []
    with_texts(value, lambda text, place: found.append((place, text)))
    return found


def references_in(text: str, language: Language = Language.TEXT) -> list[Reference]:
    """Raises for an expression that cannot be parsed."""
    if language is Language.CONDITION:
        return parse(text).references
    if language is Language.EXPRESSION:
        return list(parse(text).braced)
    whole = whole_reference(text)
    return [whole] if whole else [piece for piece in pieces(text) if isinstance(piece, Reference)]


def expanded(value: Any, scope: Scope) -> Any:
    return with_texts(value, lambda text, place: _expanded(text, language_at(place), scope))


def expanded_text(text: str, scope: Scope) -> str:
    return text_of_all(piece if isinstance(piece, str) else piece.follow(scope) for piece in pieces(text))


def _expanded(text: str, language: Language, scope: Scope) -> Any:
    if language is Language.CONDITION:
        return parse(text).holds(scope)
    if language is Language.EXPRESSION:
        return with_literals(text, scope)
    if whole := whole_reference(text):
        return whole.follow(scope)
    return text_of_all(_sql_pieces(text, scope)) if language is Language.SQL else expanded_text(text, scope)


def _sql_pieces(text: str, scope: Scope) -> Iterator[str]:
    """A value stays a value, whether or not the author put quotes around it."""
    quote = ""
    for piece in pieces(text):
        if isinstance(piece, str):
            for character in piece:
                quote = "" if character == quote else quote or (character if character in "'\"" else "")
            yield piece
        else:
            value = piece.follow(scope)
            yield _escaped(as_text(value), quote, piece) if quote else _sql_literal(value, piece)


def _sql_literal(value: Any, reference: Reference) -> str:
    if isinstance(value, list):
        return ", ".join(_sql_literal(item, reference) for item in value) or "NULL"
    if value is None or isinstance(value, int | float):
        return f" {as_text(value) or 'NULL'}"
    return "'" + _escaped(as_text(value), "'", reference) + "'"


def _escaped(text: str, quote: str, reference: Reference) -> str:
    # Engines disagree on backslashes, and a query's filter reads double braces as a template.
    if text.endswith("\\") or f"\\{quote}" in text or "{{" in text:
        cause = f"{reference} holds double braces, or a backslash that could end a quote, so it cannot go into SQL."
        raise InvalidInputError(cause, "Filter on it with transform_data instead.")
    return text.replace(quote, quote * 2)
