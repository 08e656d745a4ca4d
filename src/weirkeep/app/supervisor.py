"""Runs Dagster's daemon and UI on loopback, and leaves none of their processes behind."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from itertools import count
from threading import Event
from typing import NoReturn

from weirkeep.app.dagster_home import DagsterHome
from weirkeep.app.links import record_address
from weirkeep.app.log_relay import relayed
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.background import repeating
from weirkeep.core.errors import ConflictError, UnavailableError
from weirkeep.store.leases import Lease, LeaseLostError, hold_lease
from weirkeep.store.tables.runs import DAEMON_LEASE

HOST = "127.0.0.1"
_LOOKS_BETWEEN_CHECKS = 20


def require_free_port(port: int, option: str) -> None:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError as error:
            raise ConflictError(
                f"Port {port} cannot be used: {str(error.strerror).lower()}.", f"Choose another with {option}."
            ) from None


def run_dagster(
    project: Project, actor: Actor, port: int, on_ready: Callable[[str, DagsterHome], None], host: str = HOST
) -> None:
    """Returns after Ctrl-C, SIGTERM or a hang-up. `on_ready` gets the UI's URL."""
    from weirkeep.app.reviving import reviving_code_servers

    require(actor, Access.ADMINISTRATOR, "start Dagster")
    require_free_port(port, "--dagster-port")
    with stop_requests() as stop, only_daemon(project) as lease, _leading(project):
        home = DagsterHome.prepare(project)
        if home.has_run_before:
            home.run("close_orphans")
        with _dagster(home, host, port) as process, ExitStack() as afterwards:
            ready, looks = False, count(1)
            while not stop.wait(0.25):
                if next(looks) % _LOOKS_BETWEEN_CHECKS == 0:
                    _require_still_only(lease)
                if process.poll() is not None:
                    break
                if not ready and (ready := _answers(port)):
                    afterwards.enter_context(home.kept_open())
                    afterwards.enter_context(reviving_code_servers(f"http://{HOST}:{port}", project.reporter))
                    record_address(project, "dagster", f"http://{HOST}:{port}")
                    afterwards.callback(record_address, project, "dagster", None)
                    on_ready(f"http://{HOST}:{port}", home)
            else:
                project.reporter.notice("Stopping Dagster.")
                return
        # Only now has all that it printed reached the log.
        raise home.failure("Dagster stopped by itself")


def become_worker(project: Project, actor: Actor, name: str | None, slots: int) -> NoReturn:
    from weirkeep.app.cluster import Roster

    require(actor, Access.ADMINISTRATOR, "start a worker")
    Roster(project).require_agreement()
    # Opened first, so that a wrong URL is told now and not by each run.
    project.store.close()
    own = f"{name or os.getpid()}@{socket.gethostname()}"
    project.reporter.notice(f"Starting the worker {own}.")
    DagsterHome.prepare(project).become("cluster.worker", own, str(slots))


@contextmanager
def _leading(project: Project) -> Iterator[None]:
    """Keeps telling the workers, if there are any, what they must agree with."""
    if not project.has_workers:
        yield
        return
    from weirkeep.app.cluster import BEAT_SECONDS, Roster

    roster = Roster(project)
    roster.announce_daemon()
    if not roster.workers():
        project.reporter.notice("No worker is running yet, so runs will wait. Start one with `weirkeep worker`.")
    try:
        with repeating(BEAT_SECONDS, roster.announce_daemon):
            yield
    finally:
        roster.withdraw_daemon()


@contextmanager
def only_daemon(project: Project) -> Iterator[Lease]:
    with ExitStack() as stack:
        try:
            lease = stack.enter_context(hold_lease(project.store, project.clock, DAEMON_LEASE, wait_seconds=0))
        except ConflictError:
            cause = "`weirkeep up` is running for this project already."
            raise ConflictError(cause, "Use that one, or stop it first.") from None
        yield lease


def _require_still_only(lease: Lease) -> None:
    """Two daemons would each request every run."""
    try:
        with suppress(UnavailableError), lease.store.read() as transaction:
            lease.check(transaction)
    except LeaseLostError:
        cause = "This `weirkeep up` stalled for a minute or more, and another took over."
        raise ConflictError(cause, "Use that one, or start this one again once it has stopped.") from None


@contextmanager
def stop_requests() -> Iterator[Event]:
    """With a handler for SIGINT here, children get its default, even if this process was started ignoring it."""
    stop = Event()
    wanted = [signal.SIGINT, signal.SIGTERM]
    wanted += [] if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else [signal.SIGHUP]
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in wanted}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _dagster(home: DagsterHome, host: str, port: int) -> Iterator["subprocess.Popen[bytes]"]:
    command = ["-m", "dagster", "dev", "--workspace", "workspace.yaml", "--host", host, "--port", str(port)]
    command += ["--log-format", "json"] if home.project.settings.logs.format == "json" else []
    with relayed(home.log, home.project.settings.logs) as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "weirkeep.app.watchdog", sys.executable, *command],
            cwd=home.folder,
            env=home.environment,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            yield process
        finally:
            assert process.stdin
            process.stdin.close()
            process.wait()
            _end_group(process.pid)


def _end_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _answers(port: int) -> bool:
    connection = HTTPConnection(HOST, port, timeout=2)
    try:
        connection.request("GET", "/server_info")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
