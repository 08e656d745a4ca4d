"""`weirkeep graph`: what the knowledge graph holds, and what people decide about it."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from weirkeep.cli import graph_entities as reports
from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import print_json, say, warn
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.paging import Window
from weirkeep.core.wording import counted

app = command_group("Load, search and analyse the knowledge graph.")
neo4j_app = command_group("Keep the copy of the graph in Neo4j.")
app.add_typer(neo4j_app, name="neo4j")

Namespace = Annotated[str | None, typer.Option(metavar="NAME", help="project, which is the default, or user:NAME.")]
Limit = Annotated[int, typer.Option(metavar="N", min=1, max=1_000_000, help="The most to list.")]
One = Annotated[str, typer.Argument(metavar="ENTITY", help="An id such as ent_12.")]
Other = Annotated[str, typer.Argument(metavar="OTHER", help="Another.")]


def _repeated(name: str, metavar: str, what: str) -> object:
    return typer.Option(name, metavar=metavar, help=f"{what} May be repeated.")


@app.command()
def load(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV file.", readable=False)],
    people: Annotated[list[str] | None, _repeated("--person", "COLUMN", "A column of people's names.")] = None,
    organisations: Annotated[list[str] | None, _repeated("--org", "COLUMN", "A column of organisations.")] = None,
    ids: Annotated[list[str] | None, _repeated("--id", "NAMES:SCHEME:IDS", "Such as recipient:ein:tax_id.")] = None,
    links: Annotated[list[str] | None, _repeated("--link", "FROM:TYPE:TO", "Such as donor:FUNDS:recipient.")] = None,
    decimal: Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark of a number like 1.234.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date like 01/02/2026.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say how the columns would be read.")] = False,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Add a file's names and relationships. Columns such as donor, recipient and amount are recognised."""
    from weirkeep.app.knowledge.loading import load_file
    from weirkeep.knowledge.extraction.table import Columns

    columns = Columns(people or (), organisations or (), ids or (), links or (), decimal, day_first)
    with open_project() as project:
        found = load_file(project, person(), file, columns, namespace, dry_run=dry_run)
    for note in found.notes:
        warn(note)
    print_json(found) if as_json else reports.print_load(found)


@app.command()
def search(
    text: Annotated[str, typer.Argument(metavar="[TEXT]", help="A name or an external id; all if left out.")] = "",
    types: Annotated[list[str] | None, _repeated("--type", "TYPE", "Such as PERSON or ORG.")] = None,
    meaning: Annotated[bool, typer.Option("--meaning", help="Search the embeddings, and not the names.")] = False,
    stale: Annotated[bool, typer.Option("--stale", help="Only those that no source has given lately.")] = False,
    limit: Limit = 20,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Find entities."""
    from weirkeep.app.knowledge.browsing import search_entities

    if meaning and (stale or not text.strip()):
        raise InvalidInputError("--meaning needs a text, and does not go with --stale.")
    with open_project() as project:
        question = project, person(), text, Window(limit), namespace
        if meaning:
            from weirkeep.app.knowledge.meaning import search_by_meaning

            found = search_by_meaning(*question, types=types or ())
        else:
            found = search_entities(*question, types=types or (), stale_only=stale)
    reports.print_page(found, as_json, reports.print_entities, "No entity fits.")


@app.command()
def show(entity: One, limit: Limit = 50, as_json: AsJson = False) -> None:
    """Show an entity's aliases, ids, relationships, sources and merges."""
    from weirkeep.app.knowledge.browsing import show_entity

    with open_project() as project:
        found = show_entity(project, person(), entity, limit)
    print_json(found) if as_json else reports.print_entity(found)


@app.command()
def merge(one: One, other: Other, as_json: AsJson = False) -> None:
    """Make two entities one."""
    from weirkeep.app.knowledge.merging import merge_entities

    with open_project() as project:
        made = merge_entities(project, person(), one, other)
    reports.print_decision(made, as_json, f"{made.left_name} and {made.right_name} are now {made.left_id}.")


@app.command()
def separate(one: One, other: Other, as_json: AsJson = False) -> None:
    """Say that two entities are not the same, so that they are never merged."""
    from weirkeep.app.knowledge.merging import separate_entities

    with open_project() as project:
        made = separate_entities(project, person(), one, other)
    reports.print_decision(made, as_json, f"{made.left_name} and {made.right_name} will be kept apart.")


@app.command()
def undo(
    decision: Annotated[str, typer.Argument(metavar="DECISION", help="An id such as dec_12.")],
    not_same: Annotated[bool, typer.Option("--not-same", help="Also keep the two apart from now on.")] = False,
    as_json: AsJson = False,
) -> None:
    """Undo a merge or a separation."""
    from weirkeep.app.knowledge.merging import undo_decision

    with open_project() as project:
        undone = undo_decision(project, person(), decision, not_same=not_same)
    sides = f"{undone.left_name} is {undone.left_id}, and {undone.right_name} is {undone.right_id}"
    reports.print_decision(undone, as_json, f"Undone: {sides}.")


@app.command()
def log(
    decisions: Annotated[bool, typer.Option("--decisions", help="List merges and separations instead.")] = False,
    limit: Limit = 20,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """List what each load discovered, the newest first."""
    from weirkeep.app.knowledge.browsing import list_discoveries
    from weirkeep.app.knowledge.merging import list_decisions

    with open_project() as project:
        asked = project, person(), Window(limit), namespace
        if decisions:
            reports.print_page(list_decisions(*asked), as_json, reports.print_decisions, "Nothing has been decided.")
        else:
            reports.print_page(list_discoveries(*asked), as_json, reports.print_discoveries, "Nothing has been loaded.")


@app.command()
def export(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A .graphml file, or a folder for two CSV files.")],
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Write the graph as GraphML or CSV."""
    from weirkeep.app.knowledge.mirroring import export_graph
    from weirkeep.files.whole import writing_whole

    is_graphml = path.suffix.lower() == ".graphml"
    if not is_graphml and path.suffix and not path.is_dir():
        raise InvalidInputError(f"{path} is neither GraphML nor a folder.", "Give NAME.graphml, or a folder for CSV.")
    with open_project() as project:
        made = export_graph(project, person(), "graphml" if is_graphml else "csv", namespace)
    files = {path if is_graphml else path / name: content for name, content in made.items()}
    for target, content in files.items():
        # If this fails, so does the write, which says why.
        with suppress(OSError):
            target.parent.mkdir(exist_ok=True)
        with writing_whole(target) as file:
            file.write(content)
    print_json({"files": list(map(str, files))}) if as_json else say(f"Wrote {' and '.join(map(str, files))}.")


@neo4j_app.command()
def sync(as_json: AsJson = False) -> None:
    """Write what Neo4j lacks."""
    _sync(as_json, rebuild=False)


@neo4j_app.command()
def rebuild(as_json: AsJson = False) -> None:
    """Remove all that Weirkeep has put in Neo4j, and write it again."""
    _sync(as_json, rebuild=True)


def _sync(as_json: bool, *, rebuild: bool) -> None:
    from weirkeep.app.knowledge.mirroring import sync_neo4j

    with open_project() as project:
        done = sync_neo4j(project, person(), rebuild=rebuild)
    sizes = counted(done.entities, "entity", "entities"), counted(done.relationships, "relationship")
    summary = f"Neo4j is up to date. Wrote {', '.join(sizes)} and the lineage of {counted(done.tables, 'table')}."
    print_json(done) if as_json else say(summary)
