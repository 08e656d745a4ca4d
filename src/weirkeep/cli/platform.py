"""`up`, `serve`, `worker` and `demo`."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.options import AsJson, command_group, open_project
from weirkeep.cli.output import Styled, logs_json, print_json, say, warn
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import ConflictError
from weirkeep.core.typed import from_home

if TYPE_CHECKING:
    from weirkeep.app.dagster_home import DagsterHome
    from weirkeep.app.project import Project

app = command_group()

DagsterPort = Annotated[int, typer.Option(min=1, max=65535, metavar="PORT", help="Dagster's UI, on 127.0.0.1.")]
ConsolePort = Annotated[int, typer.Option("--port", min=1, max=65535, metavar="PORT", help="The console and the API.")]
Host = Annotated[str, typer.Option(metavar="ADDRESS", help="Where the console listens. Dagster stays on 127.0.0.1.")]


@app.command()
def up(
    dagster_port: DagsterPort = 3000,
    port: ConsolePort = 8000,
    host: Host = "127.0.0.1",
    in_container: Annotated[
        bool, typer.Option("--in-container", help="Let Dagster's UI, which has no login, listen on every address.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run the console and Dagster, which scans and rediscovers by itself, until Ctrl-C."""
    with open_project() as project:
        if url := project.settings.dagster.url:
            fix = "Use `weirkeep serve` for the console, or remove dagster.url from the settings."
            raise ConflictError(f"This project runs in the Dagster at {url}, and a second would repeat its work.", fix)
        if not project.connections():
            warn("No warehouse is connected yet. Add one in the console, or with `weirkeep connect NAME URL`.")
        if in_container:
            warn(f"Whoever reaches port {dagster_port} is an administrator. Publish it on the host's 127.0.0.1 only.")
        _run_both(project, host, port, dagster_port, as_json=as_json, in_container=in_container)


@app.command()
def worker(
    slots: Annotated[int, typer.Option(min=1, max=256, metavar="N", help="How many runs it takes at once.")] = 2,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="Shown with the host's.  [default: its pid]")] = None,
) -> None:
    """Run scans and playbooks for a `weirkeep up` that has the same WEIRKEEP_REDIS_URL, until Ctrl-C."""
    from weirkeep.app.supervisor import become_worker

    with open_project() as project:
        become_worker(project, COMMAND_LINE, name, slots)


@app.command()
def serve(port: ConsolePort = 8000, host: Host = "127.0.0.1", as_json: AsJson = False) -> None:
    """Run the console and the API without Dagster, until Ctrl-C. Nothing is scanned unless someone asks."""
    from weirkeep.app.retention.pruning import keep_pruning
    from weirkeep.app.supervisor import stop_requests

    with open_project() as project, stop_requests() as stop, _console(project, host, port, err=as_json) as addresses:
        say("Ctrl-C stops it.", err=as_json or logs_json())
        if as_json:
            print_json(addresses)
        Thread(target=keep_pruning, args=(project, COMMAND_LINE, stop), daemon=True).start()
        stop.wait()


@app.command()
def demo(
    once: Annotated[bool, typer.Option("--once", help="Play the story and exit, without starting the UI.")] = False,
    folder: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Where to put it.  [default: weirkeep-demo in the project]")
    ] = None,
    dagster_port: DagsterPort = 3000,
    port: ConsolePort = 8000,
    as_json: AsJson = False,
) -> None:
    """Generate a restaurant's warehouse, watch it, break it, and show what was caught."""
    from weirkeep.app.demo.project import fresh_project
    from weirkeep.app.demo.supplier import running_supplier
    from weirkeep.app.supervisor import require_free_port
    from weirkeep.cli.progress import TerminalReporter
    from weirkeep.cli.story import tell_story

    if not once:
        require_free_port(dagster_port, "--dagster-port")
        require_free_port(port, "--port")
    place = folder or Path(os.environ.get("WEIRKEEP_PROJECT") or ".", "weirkeep-demo")
    with fresh_project(from_home(place), TerminalReporter()) as project, running_supplier(project.root) as supplier:
        tell_story(project, supplier, as_json=as_json)
        if not once:
            _run_both(project, "127.0.0.1", port, dagster_port, as_json=False, err=as_json)


def _run_both(
    project: "Project",
    host: str,
    port: int,
    dagster_port: int,
    *,
    as_json: bool,
    err: bool = False,
    in_container: bool = False,
) -> None:
    from weirkeep.app.supervisor import only_daemon, require_free_port, run_dagster

    # First, since a second `up` would otherwise be told only that its ports are taken.
    with only_daemon(project):
        require_free_port(dagster_port, "--dagster-port")
    with _console(project, host, port, err=err or as_json) as addresses:

        def announce(url: str, home: "DagsterHome") -> None:
            _list({"Dagster": url, "Dagster's log": str(home.log)}, err=err or as_json)
            say("Ctrl-C stops it.", err=err or as_json or logs_json())
            if as_json:
                print_json({**addresses, "dagster": url, "log": str(home.log)})

        project.reporter.notice("Starting Dagster.")
        run_dagster(project, COMMAND_LINE, dagster_port, announce, "0.0.0.0" if in_container else "127.0.0.1")


@contextmanager
def _console(project: "Project", host: str, port: int, *, err: bool) -> Iterator[dict[str, str | None]]:
    from weirkeep.app.links import Links
    from weirkeep.app.project import Reporter
    from weirkeep.app.sessions import first_link
    from weirkeep.web.server import serving
    from weirkeep.web.site import LOOPBACK
    from weirkeep.web.warming import warm_up

    served = project.with_fresh_settings()
    # Progress bars are for whoever typed the command, and requests come from someone else.
    served.reporter = Reporter()
    warm_up(served)
    with serving(served, host, port) as url:
        # All that is loaded by now stays, so the collector need not hold up a page to look at it.
        gc.freeze()
        # A command's rare, long collections would each hold up a page too.
        gc.set_threshold(30_000)
        links, secret = Links.of(project), first_link(project, COMMAND_LINE)
        link = links.sign_in(secret) if secret else None
        _list({"Console": links.console or url}, err=err)
        # Anything but a terminal may be kept and shipped as a log, and the link makes an administrator of its reader.
        if link and (sys.stderr if err or logs_json() else sys.stdout).isatty():
            _list({"Sign in, once": link}, err=err)
        elif link:
            _list({"To sign in": "get a link with `weirkeep user add NAME` or `weirkeep user link NAME`"}, err=err)
        if host not in (*LOOPBACK, "::1") and not (project.settings.console.url or "").startswith("https"):
            warn("Passwords and tokens cross the network unencrypted. Put a TLS proxy in front, and set console.url.")
        yield {"console": links.console, "sign_in": link if sys.stdout.isatty() else None}


def _list(lines: dict[str, str], *, err: bool) -> None:
    for label, value in lines.items():
        say(f"{label + ':':16}", Styled(value, "bold"), err=err or logs_json())
