"""The model, and whatever else the settings name. A library is loaded only where its service is set."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from weirkeep.app.doctor.results import Note
from weirkeep.app.embedding import embedding_settings
from weirkeep.app.project import Project
from weirkeep.core.alert_settings import VARIABLE
from weirkeep.core.wording import counted, listed
from weirkeep.runtime.alerts import messages


def model(project: Project, seconds: float) -> Iterator[Note]:
    """Asks for one word."""
    if not (settings := project.settings.model).name:
        yield Note("skipped", "No model is set, so the rules answer alone.")
        return
    from weirkeep.llm.client import open_client
    from weirkeep.llm.gateway import Gateway

    once = settings.model_copy(update={"retries": 0, "timeout_seconds": min(seconds, settings.timeout_seconds)})
    with open_client(once) as client:
        Gateway(client, once).ask([{"role": "user", "content": "Reply with the word OK."}])
        yield Note("ok", f"{settings.name} at {client.base_url.netloc.decode()} answers.")


def alerts(project: Project) -> Iterator[Note]:
    """Sends nothing, since a test would wake someone."""
    if not (destinations := project.settings.alerts):
        yield Note(
            "warning", "There is no destination, so nobody is told of incidents.", "Add `alerts` to weirkeep.yaml."
        )
        return
    named = [name for each in destinations for name in (*VARIABLE.findall(each.address), each.secret_env) if name]
    problems = list(_unset(project, named))
    with project.store.read() as transaction:
        failing = sorted({each.destination for each in messages.undelivered(transaction) if each.problem})
    if failing:
        fix = "`weirkeep alerts list` says why, and `weirkeep alerts test` tries again."
        problems.append(Note("warning", f"Alerts have not reached {listed(failing)}.", fix))
    yield from problems or [
        Note("ok", f"No alert has failed to reach the {counted(len(destinations), 'destination')}.")
    ]


def workers(project: Project) -> Iterator[Note]:
    from weirkeep.app.cluster import live_workers

    if names := live_workers(project):
        yield Note("ok", f"Redis answers, and so {'does' if len(names) == 1 else 'do'} {listed(sorted(names), 20)}.")
    else:
        fix = "Start one with `weirkeep worker`, with the same WEIRKEEP_REDIS_URL."
        yield Note("failed", "Redis answers, but no worker does, so scans and playbooks wait.", fix)


def optional(project: Project, seconds: float) -> dict[str, Callable[[], Iterable[Note]]]:
    """The checks of those that are set."""
    settings, embeddings = project.settings, embedding_settings(project)
    urls = (settings.network.proxy, settings.network.searxng_url, settings.heartbeat)
    variables = [name for url in urls for name in VARIABLE.findall(url or "")]
    checks: dict[str, Callable[[], Iterable[Note]]] = {}
    if variables:
        checks["variables"] = lambda: [*_unset(project, variables)] or [Note("ok", f"Set: {listed(variables)}.")]
    if embeddings.enabled and embeddings.base_url:
        checks["embeddings"] = partial(_embeddings, project)
    if settings.graph.neo4j.url:
        checks["neo4j"] = partial(_neo4j, project, seconds)
    return checks


def _embeddings(project: Project) -> Iterator[Note]:
    from weirkeep.llm.embeddings import open_embedder

    settings = embedding_settings(project)
    [vector] = open_embedder(settings, project.root).embed(["weir"])
    yield Note("ok", f"{settings.model} answers with vectors of {counted(len(vector), 'dimension')}.")


def _neo4j(project: Project, seconds: float) -> Iterator[Note]:
    from weirkeep.knowledge.mirror.bolt import open_bolt

    settings = project.settings.graph.neo4j
    with open_bolt(settings.model_copy(update={"timeout_seconds": seconds}), project.environ) as bolt:
        bolt.run("RETURN 1")
    yield Note("ok", f"{settings.url} answers.")


def _unset(project: Project, variables: Iterable[str]) -> Iterator[Note]:
    for name in dict.fromkeys(variables):
        if not project.environ.get(name, "").strip():
            yield Note("failed", f"The environment variable {name} is not set.", "Set it wherever Weirkeep runs.")
