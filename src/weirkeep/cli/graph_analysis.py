"""The graph's algorithms and its leads, under `weirkeep graph`."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from weirkeep.cli import graph_reports as reports
from weirkeep.cli.graph import Namespace
from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import Styled, print_json, say
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import counted

app = command_group()
_WHO = "An id such as ent_12, or a name."
Limit = Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="The most to list.")]
Members = Annotated[int, typer.Option(metavar="N", help="The most members to list of each.")]
Ties = Annotated[
    list[str] | None, typer.Option("--relationship", metavar="TYPE", help="Follow only these. May be repeated.")
]
Kinds = Annotated[list[str] | None, typer.Option("--type", metavar="TYPE", help="List only these. May be repeated.")]
_NO_TIES = "The graph has no such relationships."


@app.command()
def pagerank(
    funders: Annotated[bool, typer.Option("--funders", help="Rank against the arrows, to find root funders.")] = False,
    by_amount: Annotated[bool, typer.Option("--by-amount", help="Weigh each relationship by its amount.")] = False,
    kinds: Kinds = None,
    ties: Ties = None,
    limit: Limit = 20,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Rank entities by influence."""
    options = {"funders": funders, "by_amount": by_amount, "entity_types": kinds, "relationship_types": ties}
    _show(_call("pagerank", limit, namespace, **options), as_json, reports.print_scores)


@app.command()
def betweenness(
    kinds: Kinds = None, ties: Ties = None, limit: Limit = 20, namespace: Namespace = None, as_json: AsJson = False
) -> None:
    """Rank entities by how many shortest paths cross them."""
    found = _call("betweenness", limit, namespace, entity_types=kinds, relationship_types=ties)
    _show(found, as_json, reports.print_scores, "No entity lies between two others.")


@app.command()
def communities(
    resolution: Annotated[float, typer.Option(metavar="X", help="Above 1 gives smaller communities.")] = 1.0,
    members: Members = 25,
    ties: Ties = None,
    limit: Limit = 20,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Group entities into communities."""
    options = {"resolution": resolution, "members": members, "relationship_types": ties}
    _show(_call("detect_communities", limit, namespace, **options), as_json, reports.print_groups)


@app.command()
def components(
    members: Members = 25, ties: Ties = None, limit: Limit = 20, namespace: Namespace = None, as_json: AsJson = False
) -> None:
    """List the parts of the graph that have no relationship with each other."""
    found = _call("connected_components", limit, namespace, members=members, relationship_types=ties)
    _show(found, as_json, reports.print_groups)


@app.command()
def paths(
    source: Annotated[str, typer.Argument(metavar="ONE", help=_WHO)],
    target: Annotated[str, typer.Argument(metavar="OTHER", help=_WHO)],
    ties: Ties = None,
    limit: Limit = 20,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Find the shortest paths between two entities."""
    found = _call("shortest_paths", limit, namespace, source=source, target=target, relationship_types=ties)
    _show(found, as_json, reports.print_paths, "Nothing in the graph connects them.")


@app.command()
def similar(
    entity: Annotated[str, typer.Argument(metavar="ENTITY", help=_WHO)],
    ties: Ties = None,
    limit: Limit = 20,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Find the entities that share the most neighbours with one."""
    found = _call("similar_entities", limit, namespace, entity=entity, relationship_types=ties)
    _show(found, as_json, reports.print_similar, "No other of its type shares a neighbour with it.")


@app.command()
def flows(
    source: Annotated[str | None, typer.Option("--from", metavar="ENTITY", help=f"Who paid. {_WHO}")] = None,
    target: Annotated[str | None, typer.Option("--to", metavar="ENTITY", help=f"Who received. {_WHO}")] = None,
    max_hops: Annotated[int, typer.Option(metavar="N", help="The most payments in a path.")] = 6,
    limit: Limit = 20,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Follow money, in the direction and order in which it was paid."""
    if not source and not target:
        raise InvalidInputError("There is no end to start from.", "Give --from, --to or both.")
    found = _call("trace_money_flows", limit, namespace, source=source, target=target, max_hops=max_hops)
    _show(found, as_json, reports.print_paths, f"No money can have gone that way in {counted(max_hops, 'payment')}.")


@app.command("pass-throughs")
def pass_throughs(limit: Limit = 100, namespace: Namespace = None, as_json: AsJson = False) -> None:
    """Find organisations that may exist mainly to pass money on."""
    found = _call("detect_pass_throughs", limit, namespace)
    _show(found, as_json, reports.print_pass_throughs, "Nothing in the graph looks like a pass-through.")


@app.command()
def simplify(
    entity: Annotated[str | None, typer.Argument(metavar="[ENTITY]", help=f"Only what is around it. {_WHO}")] = None,
    opened: Annotated[
        list[str] | None, typer.Option("--open", metavar="FOLD", help="Show its members. May be repeated.")
    ] = None,
    max_hops: Annotated[int, typer.Option(metavar="N", help="How many links away from ENTITY to go.")] = 2,
    limit: Limit = 200,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Show the graph with families and chains of intermediaries folded."""
    view = _call("simplify_network", limit, namespace, entity=entity, opened=opened, max_hops=max_hops)
    if as_json:
        return print_json(view)
    return reports.print_view(view)


@app.command()
def analyze(namespace: Namespace = None, as_json: AsJson = False) -> None:
    """Look for new pass-throughs and clusters now, and alert on them."""
    from weirkeep.app.knowledge.analysing import analyse

    with open_project() as project:
        done = analyse(project, person(), namespace)
    if as_json:
        return print_json(done)
    found = f"{counted(done.pass_throughs, 'possible pass-through')} and {counted(done.clusters, 'cluster')}"
    return say(f"{found}, {done.new:,} of them new. `weirkeep graph leads` shows them.")


@app.command()
def leads(namespace: Namespace = None, as_json: AsJson = False) -> None:
    """List the pass-throughs and clusters, with their evidence and whether they were reviewed."""
    from weirkeep.app.knowledge.insights import CAUTION
    from weirkeep.app.knowledge.leads import list_leads

    with open_project() as project:
        found = list_leads(project, person(), namespace)
    if as_json:
        return print_json(found)
    reports.print_leads(found)
    return say(Styled(CAUTION, "dim") if found else "There are no leads.")


@app.command()
def reviewed(
    ids: Annotated[list[str], typer.Argument(metavar="LEAD...", help="Such as ent_12 or cluster_12.")],
    as_json: AsJson = False,
) -> None:
    """Mark leads as reviewed, which ends their findings."""
    from weirkeep.app.knowledge.leads import mark_reviewed

    with open_project() as project:
        found = mark_reviewed(project, person(), ids)
    if as_json:
        return print_json(found)
    return say(f"Marked {counted(len(set(ids)), 'lead')} as reviewed.")


def _call(action: str, limit: int, namespace: str | None, **arguments: object) -> Any:
    """Through the action, so that a command and a playbook's step check and answer alike."""
    from weirkeep.app.actions.context import StepContext
    from weirkeep.app.actions.graph_analysis import actions
    from weirkeep.runtime.roles import ActionLevel
    from weirkeep.runtime.tools import ToolRegistry

    given = {name: value for name, value in arguments.items() if value is not None}
    with open_project() as project, project.reporter.progress("Reading the graph"):
        tools = ToolRegistry(actions(StepContext(project, person())))
        return tools.call(action, {**given, "limit": limit, "namespace": namespace}, ActionLevel.READ_ONLY)


def _show(answer: Any, as_json: bool, show: Callable[[Sequence[Any]], None], empty: str = _NO_TIES) -> None:
    if as_json:
        return print_json(answer)
    if answer.results:
        show(answer.results)
    remarks = [answer.note if answer.results else empty, "There may be more. Raise --limit." * answer.has_more]
    return say(Styled(" ".join(filter(None, remarks)), "dim")) if any(remarks) else None
