"""`backup`, `restore`, `move-state`, `prune` and `key`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import print_json, print_table, say, warn
from weirkeep.core.typed import from_home
from weirkeep.core.wording import counted, file_size

if TYPE_CHECKING:
    from weirkeep.app.keeping.dagster_history import History
    from weirkeep.app.keeping.keys import KeyReport

app = command_group()
key_app = command_group("Look after the key that encrypts passwords and credentials.")
WithoutDagster = Annotated[bool, typer.Option("--without-dagster", help="Leave out Dagster's history.")]


@app.command()
def backup(
    path: Annotated[Path | None, typer.Argument(metavar="[PATH]", help="A new file, or a folder; this one.")] = None,
    with_key: Annotated[bool, typer.Option("--with-key", help="Include the key that opens its secrets.")] = False,
    without_dagster: WithoutDagster = False,
    as_json: AsJson = False,
) -> None:
    """Write the state, Dagster's history, the outputs and the project's definitions to one file, while all runs."""
    from weirkeep.app.keeping.backup import back_up

    with open_project() as project:
        made = back_up(project, person(), path, with_key=with_key, with_dagster=not without_dagster)
        key = project.vault.origin
    for each in made.left_out:
        warn(f"{each} is left out: it is a link, is outside the project, or has a name that is not text.")
    if as_json:
        return print_json(made)
    say(f"Wrote {made.path}: {_rows(made.rows)} and {counted(made.files, 'file')}, in {file_size(made.size)}.")
    say(_of_history(made.dagster))
    if made.has_key:
        say("It holds the secret key, so whoever has the file has every stored password.")
    elif made.secrets:
        say(f"It holds {counted(made.secrets, 'secret')} that only {key} opens. Keep a copy of that apart.")
    return None


@app.command()
def restore(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="What `weirkeep backup` wrote.")],
    key_file: Annotated[Path | None, typer.Option(metavar="PATH", help="The secret.key of its project.")] = None,
    without_dagster: WithoutDagster = False,
    as_json: AsJson = False,
) -> None:
    """Restore a backup into a project whose state is empty, in SQLite or in PostgreSQL."""
    from weirkeep.app.keeping import restore as restoring

    with open_project() as project:
        key_file = key_file and from_home(key_file)
        done = restoring.restore(project, person(), from_home(path), key_file, with_dagster=not without_dagster)
        key = "WEIRKEEP_SECRET_KEY" if project.vault.key_from_environment else project.vault.key_file
    _warn_of_altered(done.altered_texts)
    for each in done.set_aside:
        warn(f"The project has its own {Path(each).name}, which stays. The backup's is {each}.")
    if done.unreadable_secrets:
        fix = f"Add the key of the backup's project to {key}, or give each secret again."
        warn(f"No key here opens {counted(done.unreadable_secrets, 'secret')}. {fix}")
    if as_json:
        return print_json(done)
    what = f"{_rows(done.rows)} and {counted(done.files, 'file')}"
    return say(f"Restored {what} of {done.created_at:%Y-%m-%d %H:%M} UTC.\n{_of_history(done.dagster)}")


@app.command("move-state")
def move_state(
    url: Annotated[str | None, typer.Argument(metavar="[URL]", help="WEIRKEEP_DATABASE_URL if left out.")] = None,
    without_dagster: WithoutDagster = False,
    as_json: AsJson = False,
) -> None:
    """Copy the state and Dagster's history from SQLite into an empty PostgreSQL database. Stop Weirkeep first."""
    from weirkeep.app.keeping import moving

    with open_project() as project:
        moved = moving.move_state(project, person(), url, with_dagster=not without_dagster)
    _warn_of_altered(moved.altered_texts)
    if as_json:
        return print_json(moved)
    say(f"Copied and compared {_rows(moved.rows)}, which are now at {moved.target}. {moved.source} is as it was.")
    return say(f"Set WEIRKEEP_DATABASE_URL wherever Weirkeep runs.\n{_of_history(moved.dagster)}")


@app.command()
def prune(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count what would go, and remove nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove now the records and Dagster's runs that are past their retention. It also happens daily by itself."""
    from weirkeep.app.retention import pruning
    from weirkeep.app.retention.dagster_runs import prune_dagster

    with open_project() as project:
        rows = pruning.prune(project, person(), dry_run=dry_run)
        runs = prune_dagster(project, person(), dry_run=dry_run)
    if as_json:
        return print_json({"dry_run": dry_run, "rows": rows, "dagster_runs": runs})
    if rows:
        print_table(("Table", "Rows"), [(name, f"{count:,}") for name, count in rows.items()])
    return say(f"{'Would remove' if dry_run else 'Removed'} {_rows(rows)} and {counted(runs, 'run')} of Dagster's.")


@key_app.command()
def status(as_json: AsJson = False) -> None:
    """Show how many stored secrets each key opens."""
    from weirkeep.app.keeping.keys import key_status

    with open_project() as project:
        _show_keys(key_status(project, person()), as_json=as_json)


@key_app.command()
def rotate(as_json: AsJson = False) -> None:
    """Encrypt every secret with a new key, or with the first of several in WEIRKEEP_SECRET_KEY."""
    from weirkeep.app.keeping.keys import rotate_key

    with open_project() as project:
        _show_keys(rotate_key(project, person()), as_json=as_json)
        if not project.vault.key_from_environment:
            warn("Earlier copies of this file open no secret now. Replace each, on any other machine too.")


@key_app.command()
def forget(as_json: AsJson = False) -> None:
    """Remove the old keys from the key file. The secrets in earlier backups can then no longer be read with it."""
    from weirkeep.app.keeping.keys import forget_old_keys

    with open_project() as project:
        _show_keys(forget_old_keys(project, person()), as_json=as_json)


@key_app.command()
def new(as_json: AsJson = False) -> None:
    """Print a new key for WEIRKEEP_SECRET_KEY. Nothing is stored."""
    from weirkeep.store.secrets import new_key

    print_json({"key": new_key()}) if as_json else say(new_key())


def _show_keys(report: "KeyReport", *, as_json: bool) -> None:
    if report.unreadable:
        warn(f"No key here opens {counted(report.unreadable, 'secret')}. Add its key, or give each again.")
    if as_json:
        print_json(report)
    elif report.keys:
        say(f"The keys in {report.source}:")
        uses = ["encrypts", *["only decrypts"] * (len(report.keys) - 1)]
        rows = [(key.fingerprint, str(key.secrets), use) for key, use in zip(report.keys, uses, strict=True)]
        print_table(("Fingerprint", "Secrets", "Use"), rows)
    else:
        say(f"There is no key at {report.source}. One is made with the first secret.")


def _of_history(history: "History") -> str:
    ended = f" Marked as failed, since under way at the time: {history.ended}." if history.ended else ""
    return {
        "carried": f"With it is Dagster's history of {counted(history.runs, 'run')}.{ended}",
        "none": "Dagster had no history yet.",
        "left_out": "Dagster's history is left out. On an empty storage, `weirkeep up` publishes every check again.",
        "theirs": "The Dagster at dagster.url is your own, and its history is not included. Look after that yourself.",
    }[history.status]


def _warn_of_altered(count: int) -> None:
    if count:
        warn(f"PostgreSQL cannot hold the character NUL, which has become U+FFFD in {counted(count, 'text')}.")


def _rows(by_table: dict[str, int]) -> str:
    return counted(sum(by_table.values()), "row")
