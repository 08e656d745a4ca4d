"""Prints entities, decisions and discoveries."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from weirkeep.cli.output import Cell, Styled, heading, print_json, print_table, say
from weirkeep.core.paging import Page
from weirkeep.core.wording import counted, listed

if TYPE_CHECKING:
    from weirkeep.knowledge.graph.records import Decision, Discovery, EntityDetails, Found, Provenance

_KINDS = {"merge": "merged", "not_same": "not the same", "doubt": "doubtful"}


def print_page(page: Page[Any], as_json: bool, show: Callable[[Sequence[Any]], None], if_empty: str) -> None:
    if as_json:
        print_json(page.items)
    elif not page.items:
        say(if_empty)
    else:
        show(page.items)
        _say_rest(page.total - len(page.items))


def print_load(load: "Discovery") -> None:
    say(load.summary)
    if load.skipped:
        say(f"Skipped {load.skipped:,}: placeholders such as N/A, and their relationships.")
    if load.doubtful:
        say("`weirkeep inbox` lists the doubtful matches.")


def print_entities(found: Sequence["Found"]) -> None:
    rows: list[list[Cell]] = [
        [e.id, e.type, e.name, _stale(e.stale), listed([*e.aliases, *e.external_ids.values(), *e.attributes.values()])]
        for e in found
    ]
    print_table(["Id", "Type", "Name", "", "Details"], rows)


def print_entity(entity: "EntityDetails") -> None:
    say(Styled(entity.name, "bold"), f"  {entity.id}, {entity.type}, in {entity.namespace}  ", _stale(entity.stale))
    facts = {
        "Also known as": " | ".join(entity.aliases),
        "External ids": _pairs(entity.external_ids),
        "Attributes": _pairs(entity.attributes),
        "Received": f"{entity.received:,.2f}" if entity.received else "",
        "Gave": f"{entity.given:,.2f}" if entity.given else "",
        "Seen": f"{entity.first_seen:%Y-%m-%d} to {entity.last_seen:%Y-%m-%d}",
        "Mentions": f"{entity.mention_count:,}",
    }
    print_table(["", ""], [[name, value] for name, value in facts.items() if value])
    if entity.relationships:
        heading("Relationships")
        rows: list[list[Cell]] = [
            [
                "this" if link.source_id == entity.id else f"{link.source_name} ({link.source_id})",
                link.type,
                "this" if link.target_id == entity.id else f"{link.target_name} ({link.target_id})",
                "" if link.amount is None else f"{link.amount:,.2f}",
                str(link.date or ""),
                _stale(link.stale),
                "; ".join(filter(None, (link.provenance.source, _pairs(link.attributes)))),
            ]
            for link in entity.relationships
        ]
        print_table(["From", "", "To", "Amount", "Date", "", "Source"], rows)
        _say_rest(entity.relationship_count - len(rows))
    heading("Sources")
    print_table(["", ""], [[f"{source.at:%Y-%m-%d %H:%M}", _source(source)] for source in entity.sources])
    if entity.decisions:
        heading("Decisions")
        print_decisions(entity.decisions)


def print_decisions(decisions: Sequence["Decision"]) -> None:
    rows = [
        [
            each.id,
            _KINDS[each.kind] + (", undone" if each.undone_at else ""),
            f"{each.probability or 0:.1%}",
            each.actor,
            f"{each.left_name} ({each.left_id}) and {each.right_name} ({each.right_id})",
        ]
        for each in decisions
    ]
    print_table(["Id", "", "Probability", "By", "About"], rows, list(map(_evidence, decisions)))


def print_decision(decision: "Decision", as_json: bool, sentence: str) -> None:
    if as_json:
        print_json(decision)
    else:
        say(sentence, "" if decision.undone_at else f" `weirkeep graph undo {decision.id}` takes it back.")


def print_discoveries(loads: Sequence["Discovery"]) -> None:
    rows = [[f"{load.at:%Y-%m-%d %H:%M}", load.source, load.summary] for load in loads]
    names = (", ".join(entity.name for entity in load.entities[:5]) for load in loads)
    notes = [_source(load) + (f". New: {new}" if new else "") for load, new in zip(loads, names, strict=True)]
    print_table(["When", "Source", "Found"], rows, notes)


def _evidence(decision: "Decision") -> str:
    weights = "; ".join(f"{piece.label} {piece.weight:+.1f}" for piece in decision.evidence)
    return weights and f"Evidence, in bits: {weights}"


def _source(origin: "Provenance") -> str:
    return ", ".join(filter(None, (origin.source, origin.endpoint, origin.query, origin.execution_id)))


def _pairs(values: Mapping[str, str]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in values.items())


def _stale(is_stale: bool) -> Styled:
    return Styled("stale" if is_stale else "", "yellow")


def _say_rest(rest: int) -> None:
    if rest:
        say(Styled(f"And {counted(rest, 'more', 'more')}. Raise --limit to see them.", "dim"))
