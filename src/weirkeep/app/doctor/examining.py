"""Runs the checks side by side, each within a time limit and whatever becomes of the others."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread

from weirkeep.app.doctor import daemon, services, state, warehouses
from weirkeep.app.doctor.results import Checkup, Note, Result
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.settings import Settings
from weirkeep.files.settings_file import load_settings

USUAL_SECONDS = 30.0
_AT_ONCE = 16
Check = Callable[[], Iterable[Note]]


def open_anyway(root: Path, environ: Mapping[str, str]) -> Project:
    """With the default settings if its own cannot be read, which `examine` then reports."""
    with suppress(WeirkeepError):
        return Project(root, environ)
    return Project(root, environ, settings=Settings())


def examine(project: Project, actor: Actor, seconds: float = USUAL_SECONDS) -> Checkup:
    require(actor, Access.ADMINISTRATOR, "run the doctor")
    results = _run({"settings": partial(_settings_file, project), "store": partial(state.store, project)}, seconds)
    has_settings, has_store = (_is_ok(each for each in results if each.check == name) for name in ("settings", "store"))

    def given(check: Check, *, settings: bool = False, store: bool = False) -> Check:
        lacking = "the settings" if settings and not has_settings else "the store" if store and not has_store else ""
        return (lambda: [Note("skipped", f"It cannot be checked without {lacking}.")]) if lacking else check

    checks: dict[str, Check] = {
        "secret key": given(partial(state.secret_key, project), store=True),
        "storage": partial(state.storage, project),
        **(_connections(project, seconds) if has_store else {"connections": given(list, store=True)}),
        "scans": given(partial(daemon.scans, project), settings=True, store=True),
        "model": given(partial(services.model, project, seconds), settings=True),
        "alerts": given(partial(services.alerts, project), settings=True, store=True),
        **(services.optional(project, seconds) if has_settings else {}),
        "daemon": given(partial(daemon.daemon, project, seconds), settings=True, store=True),
    }
    if project.has_workers:
        checks["workers"] = partial(services.workers, project)
    results += _run(checks, seconds)
    return Checkup(ok=_is_ok(results), results=results)


def _settings_file(project: Project) -> Iterable[Note]:
    """Read again, since a server keeps its last good settings."""
    load_settings(project.root, project.environ)
    yield Note("ok", f"The settings of {project.root} are valid.")


def _connections(project: Project, seconds: float) -> dict[str, Check]:
    try:
        found = project.connections()
    except WeirkeepError as error:
        failure = Note("failed", error.cause, error.fix)
        return {"connections": lambda: [failure]}
    none = Note("warning", "No warehouse is connected.", "Add one with `weirkeep connect NAME URL`.")
    checks: dict[str, Check] = {
        f"connection {each.name}": partial(warehouses.connection, project, each, seconds) for each in found
    }
    return checks or {"connections": lambda: [none]}


def _is_ok(results: Iterable[Result]) -> bool:
    return all(result.status != "failed" for result in results)


def _run(checks: Mapping[str, Check], seconds: float) -> list[Result]:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        found = list(pool.map(partial(_within, seconds), checks.values()))
    return [
        Result(check=name, status=note.status, message=note.message, fix=note.fix or None)
        for name, notes in zip(checks, found, strict=True)
        for note in notes
    ]


def _within(seconds: float, check: Check) -> list[Note]:
    """A check that is late is abandoned, and what it had found by then is kept."""
    notes: list[Note] = []

    def look() -> None:
        try:
            for note in check():
                notes.append(note)
        except WeirkeepError as error:
            notes.append(Note("failed", error.cause, error.fix))
        except Exception as error:
            # Only the type, since a library's message may quote a secret.
            notes.append(Note("failed", f"The check ended with {type(error).__name__}.", "This is a bug in Weirkeep."))

    thread = Thread(target=look, daemon=True)
    thread.start()
    thread.join(seconds)
    fix = "Check that it is running and can be reached from here, or allow more time with --timeout."
    return [*notes, Note("failed", f"It did not answer within {seconds:g} s.", fix)] if thread.is_alive() else notes
