"""What correlation needs to know of connectors: nothing is built from one, but several may share a host. Pure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from weirkeep.connectors.errors import Fault
from weirkeep.connectors.health import verdicts
from weirkeep.core.records import Finding, Severity, Status
from weirkeep.core.refs import ALL_CONNECTORS, Ref, RefKind
from weirkeep.core.wording import counted, listed
from weirkeep.runtime.findings import StoredFinding
from weirkeep.runtime.incidents.incident import Incident, Member
from weirkeep.runtime.incidents.problems import Link, Problem, WithoutLineage

# A file that someone is editing is wrong for a moment.
TIME_TO_EDIT = timedelta(minutes=10)
# In the order in which one explains the others.
_TITLES = {
    verdicts.INVALID: "has a definition that cannot be used",
    verdicts.UNREACHABLE: "cannot be reached",
    verdicts.KEY_EXPIRED: "has a key that is no longer accepted",
    verdicts.MOVED: "seems to have moved",
    verdicts.FAILED: "is failing",
    verdicts.SCHEMA_CHANGED: "answers in another shape",
    verdicts.THROTTLED: "is being throttled",
    verdicts.LOW_VOLUME: "gives abnormally few records",
    verdicts.STOPPED: "is no longer being probed",
}


@dataclass(frozen=True)
class Situation:
    # Those that fail or could not be checked.
    findings: Sequence[StoredFinding]
    now: datetime

    @property
    def is_troubled(self) -> bool:
        return bool(self.problems)

    @cached_property
    def problems(self) -> dict[str, Problem]:
        found = (_problem(stored) for stored in self.findings if self._counts(stored))
        return {problem.key: problem for problem in found}

    def is_unknown(self, member: Member) -> bool:
        unchecked = (s.finding.subject.path for s in self.findings if s.finding.status is Status.ERROR)
        return any(path in (member.node.path, (*member.node.path, member.part)) for path in unchecked)

    def _counts(self, stored: StoredFinding) -> bool:
        if stored.finding.type == verdicts.INVALID:
            return self.now - stored.began_at >= TIME_TO_EDIT
        return stored.finding.status is Status.FAIL or stored.finding.type == verdicts.STOPPED


class Hosts(WithoutLineage):
    def shared_causes(self, unexplained: Sequence[Problem]) -> Mapping[str, Link]:
        by_host = defaultdict(list)
        links = {each.key: Link(each.node, None, "It concerns this connector alone.", 1.0) for each in unexplained}
        for problem in unexplained:
            if problem.signature:
                by_host[problem.signature].append(problem)
        for host, alike in by_host.items():
            if (count := len({problem.node for problem in alike})) > 1:
                link = Link(Ref(RefKind.HOST, (host,)), None, f"{count:,} connectors get no answer from {host}.", 0.9)
                links |= {problem.key: link for problem in alike}
        stopped = [problem for problem in unexplained if problem.symptom == verdicts.STOPPED]
        if len({problem.node for problem in stopped}) > 1:
            link = Link(ALL_CONNECTORS, None, "The probes of several connectors have stopped.", 0.9)
            links |= {problem.key: link for problem in stopped}
        return links


def connectors_in(incident: Incident) -> list[str]:
    members = incident.active or incident.members.values()
    return sorted({member.node.path[0] for member in members if member.node.kind is RefKind.CONNECTOR})


def head_of(incident: Incident) -> Member:
    """The gravest problem, and of those the one that explains the others."""
    order = list(_TITLES)
    return min(incident.active, key=lambda m: (-(m.severity.rank if m.severity else 0), order.index(m.symptom), m.key))


def is_outage(incident: Incident) -> bool:
    """Not once all but one of the host's connectors work again."""
    return incident.root.kind is RefKind.HOST and len({m.node for m in incident.active if m.signature}) > 1


def title_of(incident: Incident) -> str:
    if not incident.active:
        return incident.title
    names = connectors_in(incident)
    if is_outage(incident):
        return f"{incident.root.path[0]} is down, and with it {counted(len(names), 'connector')}: {listed(names)}"
    head = head_of(incident)
    if head.symptom == verdicts.STOPPED and len(names) > 1:
        return f"{len(names):,} connectors are no longer being probed: {listed(names)}"
    return f"Connector {head.node.path[0]} {_TITLES[head.symptom]}"


def _problem(stored: StoredFinding) -> Problem:
    finding = stored.finding
    name, *endpoint = finding.subject.path
    return Problem(
        f"{finding.subject}#{finding.check}",
        Ref(RefKind.CONNECTOR, (name,)),
        finding.check,
        finding.type,
        finding.message,
        stored.began_at,
        stored.evidence_id,
        finding.severity or Severity.MEDIUM,
        next(iter(endpoint), None),
        _dead_host(finding),
    )


def _dead_host(finding: Finding) -> str:
    is_dead = finding.details.get("fault") in (Fault.UNREACHABLE, Fault.SERVER_ERROR)
    return finding.details["host"] if is_dead else ""
