"""Names and relationships in free text, found by spaCy or by a model."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib import import_module
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wall_time import wall_clock
from weirkeep.core.wording import counted
from weirkeep.files.dates import read_moment
from weirkeep.knowledge.graph.facts import FUNDS, LARGEST_AMOUNT, ORG, PERSON, Facts, Link, Named

_LONGEST_PIECE = 6000
_MONEY = (
    r"[$€£] ?(?P<digits>\d{1,3}(?:,\d{3})+|\d+)(?P<cents>\.\d+)?(?![\d,.]*\d)"
    r"(?: ?(?P<scale>thousand|million|billion|[kmb]n?)\b)?"
)
_SCALES = {"k": 1e3, "t": 1e3, "m": 1e6, "b": 1e9}
# What has to be all that stands between two names.
_WORDINGS = {
    FUNDS: rf"(has |had )?(gave|given|donated|granted|paid|contributed|awarded) {_MONEY} to( the)?",
    "OFFICER_OF": r"(,|is|was|, who is)( the| an?)? (?P<role>(vice )?(president|chair\w*|treasurer|secretary|trustee"
    r"|(executive |managing )?director|chief \w+( officer)?|ceo|cfo|board member)) (of|at)( the)?",
    "CONTROLS": r"(owns|controls)( the)?",
}
INSTRUCTIONS = """\
List the people and organisations that the text names, and the relationships that it states between them. Copy each \
name exactly as it is written. For each relationship, copy the one passage that states it and holds both names. \
`source` FUNDS, CONTROLS, is an OFFICER_OF or is EMPLOYED_BY `target`. Infer nothing."""


class Cited(BaseModel):
    name: str
    type: Literal["PERSON", "ORG"]


class Stated(BaseModel):
    type: Literal["FUNDS", "CONTROLS", "OFFICER_OF", "EMPLOYED_BY", "RELATED_TO"]
    source: str
    target: str
    quote: str
    amount: float | None = None
    date: str | None = Field(None, description="YYYY-MM-DD, only if the passage gives the very day")


class Reading(BaseModel):
    entities: list[Cited]
    relationships: list[Stated] = []


class Span(NamedTuple):
    start: int
    end: int
    type: str


class MissingExtraError(InvalidInputError):
    pass


def pieces(text: str) -> Iterator[str]:
    """Cut between sentences where it can."""
    text = " ".join(text.split())
    while text:
        end = len(text) if len(text) <= _LONGEST_PIECE else text.rfind(". ", 1, _LONGEST_PIECE) + 1 or _LONGEST_PIECE
        yield text[:end]
        text = text[end:].lstrip()


def read_with_spacy(text: str, model: str) -> Facts:
    found = _pipeline(model)(text).ents
    return read_spans(text, [Span(e.start_char, e.end_char, e.label_) for e in found if e.label_ in (PERSON, ORG)])


def read_spans(text: str, spans: Sequence[Span]) -> Facts:
    """Only the plainest wordings make a relationship, since a wrong one accuses someone."""
    names = [re.sub(r"^the |['\u2019]s$", "", text[span.start : span.end]) for span in spans]
    stated = []
    for (one, source), (other, target) in pairwise(zip(spans, names, strict=True)):
        for type, wording in _WORDINGS.items():
            if found := re.fullmatch(wording, text[one.end : other.start].strip(), re.IGNORECASE):
                amount = _amount(found) if type == FUNDS else None
                quote = text[one.start : other.end]
                stated.append(Stated(type=type, source=source, target=target, quote=quote, amount=amount))
    cited = [Cited(name=name, type=span.type) for span, name in zip(spans, names, strict=True)]
    return grounded(Reading(entities=cited, relationships=stated), text)


def grounded(reading: Reading, text: str) -> Facts:
    """Keeps what the text bears out: names that occur in it, and passages that hold both names and the amount."""
    types = {each.name: each.type for each in reading.entities if _occurs(each.name, text)}
    stated = {
        (each.type, each.source, each.target, each.quote): each
        for each in reading.relationships
        if each.source != each.target
        and " ".join(each.quote.split()) in text
        and all(name in types and _occurs(name, each.quote) for name in (each.source, each.target))
    }
    bodies = tuple(name for name, type in types.items() if type == ORG)[:5]
    named = {n: Named(name=n, type=type, related_to=bodies if type == PERSON else ()) for n, type in types.items()}
    facts = Facts(list(named.values()), [_link(each, named) for each in stated.values()])
    refused = len({each.name for each in reading.entities} - types.keys())
    if refused := refused + sum((r.type, r.source, r.target, r.quote) not in stated for r in reading.relationships):
        facts.notes.append(f"Left out {counted(refused, 'claim')} that the text does not bear out.")
    return facts


def _link(stated: Stated, named: dict[str, Named]) -> Link:
    amounts = {_amount(found) for found in re.finditer(_MONEY, stated.quote, re.IGNORECASE)}
    written = re.findall(r"\d{4}-\d\d-\d\d|\d\d? [A-Za-z]{3,9} \d{4}|[A-Za-z]{3,9} \d\d?, \d{4}", stated.quote)
    seconds = (read_moment(each).day_first for each in written)
    days = {str(wall_clock(s).date()) for s in seconds if s is not None}
    return Link.model_validate(
        {
            "type": stated.type,
            "source": named[stated.source],
            "target": named[stated.target],
            "amount": stated.amount if stated.amount in {n for n in amounts if n <= LARGEST_AMOUNT} else None,
            "date": stated.date if stated.date in days else None,
            "attributes": {"quote": stated.quote},
        }
    )


def _occurs(name: str, text: str) -> bool:
    """As whole words, where the script has them."""
    edge = r"[A-Za-z0-9]"
    return bool(name.strip() and re.search(rf"(?<!{edge}){re.escape(' '.join(name.split()))}(?!{edge})", text))


def _amount(found: re.Match[str]) -> float:
    number = float(found["digits"][:40].replace(",", "") + (found["cents"] or ""))
    return round(number * _SCALES.get((found["scale"] or " ")[0].lower(), 1), 2)


@lru_cache(maxsize=1)
def _pipeline(model: str) -> Any:
    try:
        return import_module("spacy").load(model)
    except ImportError:
        fix = f"Run `pip install spacy` and `python -m spacy download {model}` where Weirkeep is installed."
        raise MissingExtraError("Finding names in text needs spaCy, which is not installed.", fix) from None
    except (OSError, ValueError):
        fix = f"Run `python -m spacy download {model}`, or change graph.spacy_model."
        raise MissingExtraError(f"spaCy could not load its model {model}.", fix) from None
