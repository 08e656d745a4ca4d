"""Blocking keys: only mentions that share one are compared."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

from jellyfish import metaphone

from weirkeep.knowledge.resolution.mention import PERSON, Mention
from weirkeep.knowledge.resolution.org_names import OrgName
from weirkeep.knowledge.resolution.person_names import PersonName, formal_names
from weirkeep.knowledge.resolution.records import Name, Record, parse_name, record_of

# Each starts a family of keys.
WHOLE_NAME, NAME_PART, VALUE, EXTERNAL_ID = "n", "p", "v", "i"

_MOST_WORDS = 5


def blocking_keys(mention: Mention) -> set[str]:
    """At most 200 characters each. A mention with neither a name nor an external id has none."""
    keys = {f"{mention.kind[:20]}|{key[:170]}" for key in keys_of(record_of(mention), mention.kind)}
    return keys | namesake_keys(mention)


def namesake_keys(mention: Mention) -> set[str]:
    """The one key that crosses kinds: a person shares it with a foundation that bears their full name."""
    name = parse_name(mention.name, mention.kind)
    found = name.words if isinstance(name, PersonName) else name.stem if name.offshoot else ()
    return {f"namesake|{found[0][:90]} {found[-1][:90]}"} if 2 <= len(found) <= 3 else set()


def keys_of(record: Record, kind: str) -> set[str]:
    keys = {f"{EXTERNAL_ID}{scheme}={value}" for scheme, value in record.ids}
    if not record.names:
        return keys
    for name in record.names:
        keys.add(WHOLE_NAME + "".join(name.words))
        parts = _person_keys(name) if isinstance(name, PersonName) else _org_keys(name)
        keys.update(NAME_PART + part for part in parts)
    ends = _ends(record.names[0], kind)
    for column, value in record.values:
        key = f"{column}={value.replace(' ', '')}"
        keys.add(VALUE + key)
        # A value that too many share still finds those who also share part of the name.
        keys.update(f"{VALUE}{end}|{key}" for end in ends)
    keys.update(f"{VALUE}{end}>{neighbour}" for neighbour in record.neighbours[:20] for end in ends)
    return keys


@lru_cache(maxsize=50_000)
def sound(word: str) -> str:
    return (metaphone(word) if word.isascii() and word.isalpha() else "") or word


def _ends(name: Name, kind: str) -> set[str]:
    return {sound(name.words[0]), sound(name.words[-1 if kind == PERSON else 0])}


def _person_keys(name: PersonName) -> Iterator[str]:
    given, surname = name.words[0], name.words[-1]
    yield surname
    if len(name.words) == 1:
        return
    yield f"{given[0]}.{sound(surname)}"
    yield f"{given} {surname[:2]}."
    yield f"{given} .{surname[-3:]}"
    for form in {given, *sorted(formal_names(given))[:4], *name.words[1:-1][:2]}:
        yield "~" + " ".join(sorted((sound(form), sound(surname))))
    if len(name.words) > 2:
        yield "~" + " ".join(sorted((sound(given), sound(name.words[-2]))))


def _org_keys(name: OrgName) -> Iterator[str]:
    stem = (name.stem or name.words)[:_MOST_WORDS]
    squashed = "".join(stem)
    yield from stem
    yield f"={squashed}"
    yield f"{squashed[:6]}."
    yield f".{squashed[-8:]}"
    sounds = sorted({sound(word) for word in stem})
    yield "~" + " ".join(sounds)
    yield from (f"~{one} {other}" for one, other in combinations(sounds, 2))
    yield from (f"={acronym}" for acronym in name.acronyms if acronym)
