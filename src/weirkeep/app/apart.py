"""Keeps a large project's heavy work out of the way of its pages: in another process, at a lower priority."""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

from weirkeep.app.links import Links
from weirkeep.app.project import Project
from weirkeep.core.background import end_with_parent
from weirkeep.core.errors import UnavailableError, WeirkeepError
from weirkeep.core.logs import format_logs
from weirkeep.monitoring.stored import count_monitors

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# With fewer, the work is over before a new process would have started.
LEAST_TABLES = 200
_NICENESS = 10


def apart(
    work: Callable[Concatenate[Project, Arguments], Result],
    project: Project,
    /,
    *given: Arguments.args,
    **named: Arguments.kwargs,
) -> Result:
    """Waits, and gives what `work` returns or raises. It must be a module's own function, and reports no progress."""
    if not _is_large(project):
        return work(project, *given, **named)
    # -P keeps the user's folder off the import path.
    command, environ = [sys.executable, "-P", "-m", __name__], {"OPENBLAS_NUM_THREADS": "1", **os.environ}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=environ) as child:
        assert child.stdin and child.stdout
        with suppress(BrokenPipeError), open(child.stdin.fileno(), "wb", closefd=False) as request:
            pickle.dump((project.portable(), work, given, named), request)
        answer = child.stdout.read()
        # Before its input is closed, which would cut it short.
        child.wait()
    if child.returncode:
        cause = f"The process that was doing this ended early, with status {child.returncode}."
        raise UnavailableError(cause, "Try again. The server's log has the cause, unless memory ran out.")
    kind, content = pickle.loads(answer)
    if kind:
        # Not through its constructor, which differs from kind to kind.
        error = kind.__new__(kind, content["cause"], content["fix"])
        vars(error).update(content)
        raise error
    result: Result = content
    return result


def give_way(project: Project) -> None:
    """For a process that ends with its scan. It is no slower for this while a processor is free."""
    if Links.of(project).console and _is_large(project):
        _lower_priority()


def _is_large(project: Project) -> bool:
    with project.store.read() as transaction:
        return count_monitors(transaction) >= LEAST_TABLES


def _lower_priority() -> None:
    if os.name == "posix":
        os.nice(max(0, _NICENESS - os.nice(0)))


def _main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _lower_priority()
    gc.set_threshold(500_000)
    # Whatever a driver prints must not get into the answer.
    answer = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    project, work, given, named = pickle.load(sys.stdin.buffer)
    format_logs(as_json=project.settings.logs.format == "json")
    # The next scan sees that the lease's holder has died.
    end_with_parent()
    outcome: tuple[type[WeirkeepError] | None, Any]
    try:
        with project:
            outcome = None, work(project, *given, **named)
    except WeirkeepError as error:
        outcome = type(error), vars(error)
    with answer:
        pickle.dump(outcome, answer)
    os._exit(0)


if __name__ == "__main__":
    _main()
