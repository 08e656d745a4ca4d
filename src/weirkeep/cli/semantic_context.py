"""`context`, `joins`, `ask`, `mcp` and `semantic draft`."""

from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.batch import Batch, answer_batch
from weirkeep.cli.options import AsJson, Name, NoModel, command_group, open_project, person
from weirkeep.cli.output import COULD_NOT, Styled, print_json, print_table, say, warn
from weirkeep.cli.semantic_query import print_basis, print_rows
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import counted, listed

if TYPE_CHECKING:
    from weirkeep.app.semantic.asking import Answer
    from weirkeep.semantic.paths import JoinPath, MissingLink
    from weirkeep.semantic.retrieval.records import Context

app = command_group()
semantic_app = command_group()

After = Annotated[
    list[str] | None,
    typer.Option(metavar="QUESTION", help="An earlier question that this one follows. May be repeated, oldest first."),
]


@semantic_app.command()
def draft(name: Name, no_model: NoModel = False, as_json: AsJson = False) -> None:
    """Write entries for the tables of a connection that have none."""
    from weirkeep.app.semantic import drafting

    with open_project() as project:
        done = drafting.draft(project, person(), name, use_model=not no_model)
    if as_json:
        return print_json(done)
    if done.files:
        say(f"Wrote {counted(done.tables, 'table')} and {counted(done.measures, 'measure')} to {listed(done.files)}.")
        sources = ", ".join(f"{number:,} by {source}" for source, number in done.joins.items())
        say(f"Joins: {sources}." if sources else "No join shows in keys or names. Write any under a table's `joins`.")
    if done.kept or not done.files:
        say(f"{counted(done.kept, 'table')} had an entry already." if done.kept else f"{name} has no tables to draft.")
    for note in done.notes:
        warn(note)
    if done.files:
        say("Next: test them with `weirkeep semantic check`, then add your synonyms and rules.")
    return None


@app.command()
def context(
    question: Annotated[str | None, typer.Argument(metavar="[QUESTION]", help="In plain words.")] = None,
    top: Annotated[int | None, typer.Option(metavar="K", help="Give exactly the K best tables.")] = None,
    after: After = None,
    no_model: NoModel = False,
    batch: Batch = None,
    as_json: AsJson = False,
) -> None:
    """Find the tables, measures, rules and joins that a question needs."""
    from weirkeep.app.semantic import searching

    if (question is None) == (batch is None):
        raise InvalidInputError("Give either a question or --batch.", 'For example: weirkeep context "sales by city".')
    with open_project() as project:
        actor = person()

        def answered(request: searching.ContextRequest) -> "Context":
            turns, most = request.conversation or after or (), top if request.top is None else request.top
            return searching.context(project, actor, request.question, turns, most, use_model=not no_model)

        if batch:
            return answer_batch(batch, searching.ContextRequest, lambda each: answered(each).model_dump(mode="json"))
        found = answered(searching.ContextRequest(question=question or ""))
    if as_json:
        return print_json(found)
    say(Styled(found.question, "bold"), Styled(f"  confidence {found.confidence:.2f}, by {found.method}", "dim"))
    _print_context(found)
    if found.clarification:
        say("\n", found.clarification)
    for note in found.notes:
        warn(note)
    return None


@app.command()
def joins(
    tables: Annotated[list[str], typer.Argument(metavar="TABLE...", help="Names of entries, or SCHEMA.TABLE.")],
    as_json: AsJson = False,
) -> None:
    """Show how tables join, over any number of others. For one table, its direct joins."""
    from weirkeep.app.semantic import searching

    with open_project() as project:
        found = searching.joins(project, person(), tables)
    return print_json(found) if as_json else _print_joins(found.paths, found.missing)


@app.command()
def ask(
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="In plain words.")],
    after: After = None,
    no_model: NoModel = False,
    as_json: AsJson = False,
) -> None:
    """Answer a question from the data, with the SQL, rules and warnings behind the answer."""
    from weirkeep.app.semantic import asking

    with open_project() as project:
        answer = asking.ask(project, person(), question, after or (), use_model=not no_model)
    if as_json:
        print_json(answer)
    else:
        print_answer(answer)
    if not answer.result:
        raise typer.Exit(COULD_NOT)


@app.command()
def mcp(
    http: Annotated[bool, typer.Option("--http", help="Serve over HTTP, to holders of a token.")] = False,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where --http listens.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="P", min=0, max=65535, help="The port for --http.")] = 8421,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Over stdio, act as this user.")] = None,
    as_json: AsJson = False,
) -> None:
    """Serve the semantic layer's read-only tools to AI clients, over stdio or HTTP."""
    from weirkeep.mcp import serving

    if http and user:
        raise InvalidInputError("Over HTTP, each request's token says who is asking.", "Leave out --user.")

    def announce(url: str) -> None:
        if as_json:
            print_json({"url": url})
        say(f"Serving MCP at {url}. `weirkeep token create USER` makes a token. Ctrl-C stops it.", err=True)

    with open_project() as project:
        if http:
            serving.serve_http(project, host, port, announce)
        else:
            serving.serve_stdio(project, user or person())


def print_answer(answer: "Answer", *, with_sql: bool = True) -> None:
    if result := answer.result:
        say(Styled(answer.reading or answer.question, "bold"), "\n")
        print_rows(result.columns, result.rows, result.kinds)
        if with_sql:
            say("\n", Styled(result.sql, "dim"))
        print_basis(result)
    else:
        say(Styled(answer.question, "bold"))
        _print_context(answer.context)
        say("\n", Styled(answer.clarification or "", "yellow"))
    for note in answer.notes:
        warn(note)


def _print_context(found: "Context") -> None:
    tables = [(each.name, f"{each.score:.2f}", listed(each.columns), each.description) for each in found.tables]
    measures = [
        (each.name, each.definition + (f"  {each.description}" if each.description else "")) for each in found.measures
    ]
    rules = [
        (each.name, " ".join(filter(None, [each.description, each.enforced and f"({each.enforced})"])))
        for each in found.rules
    ]
    sections = (("Table", "Score", "Columns", ""), tables), (("Measure", ""), measures), (("Rule", ""), rules)
    for headings, rows in sections:
        if rows:
            say()
            print_table(headings, rows)
    if found.joins or found.missing:
        say()
        _print_joins(found.joins, found.missing)


def _print_joins(paths: "list[JoinPath]", missing: "list[MissingLink]") -> None:
    for path in paths:
        flags = [word for word, holds in (("fan-out", path.fan_out), ("rival", path.rival)) if holds]
        say(Styled(" > ".join(path.tables), "bold"), Styled("".join(f"  {flag}" for flag in flags), "yellow"))
        for step in path.steps:
            keys = " and ".join(f"{step.start}.{own} = {step.end}.{theirs}" for own, theirs in step.keys.items())
            say(f"  {keys}", Styled(f"  {step.kind.replace('_', ' ')}, {step.source}, {step.confidence:g}", "dim"))
        for warning in path.warnings:
            say("  ", Styled(warning, "yellow"))
    for link in missing:
        say(Styled(link.message, "yellow"))
