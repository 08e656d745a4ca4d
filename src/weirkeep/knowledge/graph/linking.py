"""Stores relationships, each fact once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from weirkeep.core.batching import IDS_AT_ONCE, batched
from weirkeep.knowledge.graph.entities import as_stored
from weirkeep.knowledge.graph.facts import Link, Named, hashed
from weirkeep.knowledge.graph.namespaces import Change
from weirkeep.knowledge.graph.records import Counts
from weirkeep.knowledge.resolution import normalise_id
from weirkeep.store.statements import insert, update_by_id
from weirkeep.store.tables.graph import mentions, relationships

Row = sa.Row[*tuple[Any, ...]]


class Placed(NamedTuple):
    """A relationship, with the numbers of the mentions at its ends."""

    link: Link
    source: int
    target: int


def likeness(namespace: str, link: Link) -> int:
    """Without the types of its ends, which may be guesses that a later load corrects."""
    return hashed(namespace, link.type, link.source.plain_name, link.target.plain_name, str(link.date))


def without_repeats(links: Iterable[Placed]) -> list[Placed]:
    """Of one likeness. Equal payments all count, unless they have one id; any other fact is only said again."""
    kept: dict[object, Placed] = {}
    for position, each in enumerate(links):
        said = (each.source, each.target, *each.link.attributes.items())
        kept[each.link.record_id or (position if each.link.amount is not None else said)] = each
    return list(kept.values())


def store_links(
    change: Change, groups: Mapping[int, Sequence[Placed]], load: Callable[[], int], counts: Counts
) -> None:
    """`groups` holds all that the load has of each likeness. Each stored fact stands for at most one of them."""
    transaction, stored = change.transaction, defaultdict(list)
    alike = relationships.select().where(relationships.c.likeness.in_(list(groups)))
    for row in transaction.execute(alike.order_by("id")):
        if row.namespace == change.namespace:
            stored[row.likeness].append(row)
    wanted = {id for group in groups.values() for each in group for id in (each.source, each.target)}
    wanted |= {id for rows in stored.values() for row in rows for id in (row.source_mention, row.target_mention)}
    query = sa.select(mentions.c.id, mentions.c.entity_id, mentions.c.body)
    ends = {
        row.id: row
        for part in batched(wanted, IDS_AT_ONCE)
        for row in transaction.execute(query.where(mentions.c.id.in_(part)))
    }
    new, seen, changed = [], [], {}
    for key, group in groups.items():
        for each, known in zip(group, _matched(group, stored[key], ends), strict=True):
            link = each.link
            if known is None:
                new.append({**_row(each, ends), "likeness": key})
                continue
            seen.append(known.id)
            amount = known.amount if link.amount is None else link.amount
            now = {"amount": amount, "record_id": link.record_id or known.record_id, **_retyped(each, known, ends)}
            if any(getattr(known, name) != value for name, value in now.items()):
                changed[known.id] = {**now, "version": change.version}
    if new or changed:
        common = {"namespace": change.namespace, "version": change.version, "load_id": load(), "last_seen": change.now}
        insert(transaction, relationships, [{**row, **common} for row in new])
        update_by_id(transaction, relationships, changed)
    for part in batched(seen, IDS_AT_ONCE):
        transaction.execute(relationships.update().where(relationships.c.id.in_(part)).values(last_seen=change.now))
    counts.new_relationships += len(new)
    counts.changed_relationships += len(changed)
    counts.known_relationships += len(seen) - len(changed)


def _row(each: Placed, ends: Mapping[int, Row]) -> dict[str, Any]:
    return {
        **{name: getattr(each.link, name) for name in ("type", "amount", "date", "record_id", "attributes")},
        "source_mention": each.source,
        "target_mention": each.target,
        "source_id": ends[each.source].entity_id,
        "target_id": ends[each.target].entity_id,
    }


def _retyped(each: Placed, known: Row, ends: Mapping[int, Row]) -> dict[str, int]:
    """A stored fact's ends. It follows a name that has since been given another type."""
    found: dict[str, int] = {}
    for side, old, new in (
        ("source", known.source_mention, each.source),
        ("target", known.target_mention, each.target),
    ):
        end = ends[new if new > old and ends[new].body["type"] != ends[old].body["type"] else old]
        found |= {f"{side}_mention": end.id, f"{side}_id": end.entity_id}
    return found


def _matched(group: Sequence[Placed], rows: Sequence[Row], ends: Mapping[int, Row]) -> list[Row | None]:
    """By id, then by all that they say, and last where one only says less, as after a step that chose fields."""
    if not rows:
        return [None] * len(group)
    by_id = {row.record_id: row for row in rows if row.record_id}
    found = [by_id.get(each.link.record_id) for each in group]
    taken = {row.id for row in found if row}
    free = defaultdict(list)
    for row in rows:
        if row.id not in taken:
            free[row.amount].append(row)

    def is_same(each: Placed, row: Row) -> bool:
        return (each.source, each.target, each.link.attributes) == (
            row.source_mention,
            row.target_mention,
            row.attributes,
        )

    def says_less(each: Placed, row: Row) -> bool:
        pairs = (each.link.source, row.source_mention), (each.link.target, row.target_mention)
        return _agree(each.link.attributes, row.attributes) and all(
            _may_be(named, as_stored(ends[mention].body)) for named, mention in pairs
        )

    for fits in (is_same, says_less):
        for position, each in enumerate(group):
            options = () if found[position] else free[each.link.amount]
            for at, row in enumerate(options):
                if not (row.record_id and each.link.record_id) and fits(each, row):
                    found[position] = free[each.link.amount].pop(at)
                    break
    return found


def _may_be(one: Named, other: Named) -> bool:
    ids = [{scheme: normalise_id(value) for scheme, value in each.external_ids.items()} for each in (one, other)]
    return _agree(one.attributes, other.attributes) and _agree(*ids)


def _agree(one: Mapping[str, str], other: Mapping[str, str]) -> bool:
    return all(other.get(name, value).casefold() == value.casefold() for name, value in one.items())
