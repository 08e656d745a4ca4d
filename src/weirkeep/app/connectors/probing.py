"""Probes endpoints, and stores what their calls add up to as findings."""

import json
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from weirkeep.app.connectors.calling import call_connector
from weirkeep.app.connectors.library import connector_ref, may_use
from weirkeep.app.connectors.observing import record_call
from weirkeep.app.connectors.records import Records
from weirkeep.app.connectors.sampling import example_arguments
from weirkeep.app.project import Project
from weirkeep.connectors.errors import CallError, Fault
from weirkeep.connectors.library import Loaded
from weirkeep.connectors.observation import Observation
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ForbiddenError, WeirkeepError
from weirkeep.core.records import Finding, Status
from weirkeep.core.refs import ALL_CONNECTORS, Ref
from weirkeep.runtime.findings import current_findings, record_findings
from weirkeep.runtime.roles import HEALTH
from weirkeep.runtime.signals import forget_signals
from weirkeep.store.interruptions import raise_interruption
from weirkeep.store.leases import hold_lease

_SAMPLE_SIZE = 50


def due_probes(project: Project) -> dict[str, Mapping[str, object]]:
    """By connector, the endpoints that are due, each with the time of its last probe."""
    with project.store.read() as transaction:
        records = Records(project, transaction)
        return {loaded.id: due for loaded in records.written.usable if (due := records.due_endpoints(loaded.id))}


def send_probes(project: Project, actor: Actor, names: Collection[str] | None = None, *, only_due: bool = False) -> int:
    """To those connectors that the actor may use. Returns how many endpoints were asked."""
    require(actor, Access.EDITOR, "probe connectors")
    with project.store.read() as transaction:
        records = Records(project, transaction)
        chosen = [records.open(each.id) for each in records.written.usable if names is None or each.id in names]
        work = [
            (loaded, [*records.due_endpoints(loaded.id)] if only_due else _probed(records, loaded))
            for loaded in chosen
            if may_use(actor, loaded)
        ]
    # A dead host must not hold up the others.
    with ThreadPoolExecutor(project.settings.scan.connections) as pool:
        list(pool.map(lambda pair: _probe(project, actor, *pair), work))
    return sum(len(endpoints) for _, endpoints in work)


def judge_calls(project: Project) -> None:
    """Writes only if a verdict has changed."""
    with project.store.read() as transaction:
        if not unjudged(Records(project, transaction)):
            return
    wait = project.settings.scan.wait_seconds
    with hold_lease(project.store, project.clock, "the findings of connectors", wait) as lease:
        with project.store.read() as transaction:
            records = Records(project, transaction)
            latest = _latest(records)
            known = {stored.finding.subject.path[0] for stored in current_findings(transaction, ALL_CONNECTORS)}
        with lease.write() as transaction:
            record_findings(
                transaction,
                ALL_CONNECTORS,
                latest,
                covers=lambda subject: _is_judged(records, subject),
                actor=HEALTH.actor,
                now=project.clock(),
            )
            for name in filter(records.is_gone, known):
                forget_signals(transaction, connector_ref(name))


def unjudged(records: Records) -> list[str]:
    """The verdicts that differ from the stored findings."""
    stored = (each.finding for each in current_findings(records.transaction, ALL_CONNECTORS))
    before = {_gist(finding) for finding in stored if _is_judged(records, finding.subject)}
    return sorted(before ^ set(map(_gist, _latest(records))))


def _latest(records: Records) -> list[Finding]:
    return [finding for name in records.names for finding in records.findings(name)]


def _is_judged(records: Records, subject: Ref) -> bool:
    """The endpoints of a definition that cannot be read keep their last verdicts."""
    name = subject.path[0]
    return len(subject.path) == 1 or records.is_usable(name) or records.is_gone(name)


def _gist(finding: Finding) -> str:
    said = "" if finding.status is Status.PASS else finding.message
    details = json.dumps(finding.details, sort_keys=True)
    return f"{finding.subject} {finding.type} {finding.severity} {said} {details}"


def _probed(records: Records, loaded: Loaded) -> list[str]:
    return [history.name for history in records.histories(loaded.id) if not history.unprobed]


def _probe(project: Project, actor: Actor, loaded: Loaded, endpoints: Sequence[str]) -> None:
    for name in endpoints:
        endpoint = loaded.connector.endpoints[name]
        limit = min(endpoint.pagination.page_size or _SAMPLE_SIZE, _SAMPLE_SIZE)
        try:
            call_connector(project, actor, loaded, name, example_arguments(endpoint), limit=limit, probe=True)
        except (CallError, ForbiddenError):
            # The call has left its own signal.
            continue
        except WeirkeepError as error:
            raise_interruption(error)
            unsent = Observation(connector=loaded.id, endpoint=name, probe=True, fault=Fault.OTHER, error=error.cause)
            record_call(project, actor, loaded.connector, unsent)
