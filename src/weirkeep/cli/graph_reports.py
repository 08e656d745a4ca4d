"""Prints what the graph's algorithms found."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from weirkeep.cli.output import Styled, print_table, say
from weirkeep.core.wording import counted, figure, listed, one_line

if TYPE_CHECKING:
    from weirkeep.app.knowledge import insights


def print_scores(found: Sequence["insights.Scored"]) -> None:
    rows = [(each.id, f"{each.score:.4f}", f"{each.neighbours:,}", each.type, each.name) for each in found]
    print_table(("Id", "Score", "Neighbours", "Type", "Name"), rows)


def print_groups(found: Sequence["insights.Group"]) -> None:
    def members(group: "insights.Group") -> str:
        more = f" and {group.size - len(group.members):,} more" if group.size > len(group.members) else ""
        return ", ".join(member.name for member in group.members) + more

    print_table(("Number", "Size", "Members"), [(str(g.number), f"{g.size:,}", members(g)) for g in found])


def print_similar(found: Sequence["insights.Similar"]) -> None:
    rows = [(each.id, f"{each.score:.2f}", f"{each.shared_count:,}", each.name) for each in found]
    notes = [f"Shares {listed([other.name for other in each.shared], 10)}" for each in found]
    print_table(("Id", "Score", "Shared", "Name"), rows, notes)


def print_paths(found: Sequence["insights.Path"]) -> None:
    for path in found:
        amount = getattr(path, "amount", None)
        say(Styled(one_line(path.summary), "bold"), f"  up to {figure(amount)}" if amount else "")
        _print_links(path.links, {each.id: each.name for each in path.entities})
        say()


def print_pass_throughs(found: Sequence["insights.PassThroughLead"]) -> None:
    for lead in found:
        say(Styled(lead.id, "bold"), "  ", lead.summary)
        _print_signs(lead.signs)


def print_leads(found: Sequence["insights.Lead"]) -> None:
    for lead in found:
        say(
            Styled(lead.id, "bold"),
            "  ",
            Styled(lead.state, "yellow" if lead.state == "new" else "dim"),
            "  ",
            lead.summary,
        )
        if lead.signs:
            _print_signs(lead.signs)
        else:
            print_table(("", ""), [(" ", ", ".join(entity.name for entity in lead.entities))])
            say()


def print_view(view: "insights.View") -> None:
    _print_links(
        view.links, {each.id: f"{each.name} [{each.fold}]" if each.fold else each.name for each in view.entities}
    )
    if view.folds:
        say()
        print_table(("Fold", "Members"), [(f.id, listed([each.name for each in f.members], 12)) for f in view.folds])
    if after := view.simplified:
        sizes = (
            f"{counted(s.entities, 'entity', 'entities')} and {counted(s.links, 'link')}" for s in (view.whole, after)
        )
        shown = f" {len(view.entities):,} are shown." if len(view.entities) < after.entities else ""
        say("\n", " became ".join(sizes), f".{shown}", " --open FOLD opens one again." if view.folds else "")


def _print_signs(signs: Sequence["insights.Evidence"]) -> None:
    marks = {True: Styled("  yes", "yellow"), False: Styled("  no", "dim")}
    print_table(("", "", ""), [(marks[sign.holds], sign.title, sign.evidence) for sign in signs])
    say()


def _print_links(links: Sequence["insights.Link"], names: Mapping[str, str]) -> None:
    for link in links:
        dates = " to ".join(dict.fromkeys(str(day) for day in (link.first_date, link.last_date) if day))
        amount = f"{'up to ' * bool(link.via)}{figure(link.amount)}" if link.amount is not None else ""
        via = f"via {counted(len(link.via), 'intermediary', 'intermediaries')}" if link.via else ""
        about = ", ".join(filter(None, (amount, dates, via)))
        say(
            f"  {names[link.source_id]} ",
            Styled(link.type, "dim"),
            f" {names[link.target_id]}",
            about and f" ({about})",
        )
