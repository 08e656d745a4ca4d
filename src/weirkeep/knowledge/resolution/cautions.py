"""When a person is asked about a new mention, however high its score.

The rows of one file come from one population, whose weights can be learned. Unrelated sources draw on everyone who has
a name, relatives included, and one contradiction is outweighed by the address that a family shares.
"""

import re
from collections.abc import Callable, Sequence

from weirkeep.knowledge.resolution.cleaning import clean_value, words
from weirkeep.knowledge.resolution.common_names import COMMON_SURNAMES
from weirkeep.knowledge.resolution.mention import Evidence, Mention
from weirkeep.knowledge.resolution.org_names import is_number, parse_org
from weirkeep.knowledge.resolution.person_names import parse_person

# Attributes that a large part of any population shares.
_BROAD = frozenset({"state", "province", "region", "country", "jurisdiction", "sex", "gender"})
_BROAD_FOR_A_COMMON_NAME = _BROAD | {"city", "town", "county", "occupation"}
_BIRTH = frozenset({"born", "dob", "birth_date", "date_of_birth", "birth_year"})
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
_GENERATION_YEARS = 14
_SEX_OF_TITLE = {"mr": "m", "herr": "m", "mrs": "f", "ms": "f", "miss": "f", "frau": "f", "mme": "f"}
_OPPOSING = frozenset({"against", "anti", "no", "non", "not", "stop"})


def about_person(new: Mention, known: Sequence[Mention], details: Sequence[Evidence]) -> str | None:
    """`details` is the evidence besides the name."""

    def differ(trait: Callable[[Mention], str]) -> bool:
        theirs = {found for each in known if (found := trait(each))}
        return bool(theirs and trait(new) and trait(new) not in theirs)

    born, years = _birth_year(new), [year for each in known if (year := _birth_year(each))]
    if born and years and all(abs(born - year) >= _GENERATION_YEARS for year in years):
        return "they were born a generation apart"
    if differ(_sex):
        return "their titles are a man's and a woman's"
    if born not in years:
        if differ(_middle_initial):
            return "their middle names differ"
        if _is_junior(new) not in map(_is_junior, known):
            return "only one is called Jr or the like, so the other may be the parent"
    is_common = not COMMON_SURNAMES.isdisjoint(parse_person(new.name).words[-1:])
    agreeing = {piece.label.casefold() for piece in details if piece.weight > 0}
    if is_common and any(piece.weight < 0 for piece in details):
        agreeing.discard("neighbour")
    if not agreeing - (_BROAD_FOR_A_COMMON_NAME if is_common else _BROAD):
        return "many people of that name could share as much"
    return None


def about_organisation(new: Mention, known: Sequence[Mention], *, words_differ: bool) -> str | None:
    if words_differ:
        return "each name has a word that the other lacks, as those of sister bodies do"
    ours = set(parse_org(new.name).words)
    spare = (ours.symmetric_difference(parse_org(each.name).words) for each in known)
    if all(any(word in _OPPOSING or (len(word) > 1 and is_number(word)) for word in found) for found in spare):
        return "only one name has a number, or a word such as Against"
    return None


def _birth_year(mention: Mention) -> int:
    dates = (clean_value(value) for name, value in mention.attributes.items() if name.casefold() in _BIRTH)
    return next((int(year[0]) for date in dates if (year := _YEAR.match(date))), 0)


def _sex(mention: Mention) -> str:
    return "".join({_SEX_OF_TITLE.get(word, "") for word in words(mention.name)})


def _middle_initial(mention: Mention) -> str:
    found = parse_person(mention.name).words
    return found[1][0] if len(found) == 3 else ""


def _is_junior(mention: Mention) -> bool:
    return parse_person(mention.name).generation not in ("", "1")
