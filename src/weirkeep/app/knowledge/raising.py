"""Decides which of a namespace's leads are new, and words their findings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from weirkeep.app.knowledge.lead_findings import ANALYST, CLUSTER, PASS_THROUGH
from weirkeep.app.knowledge.studies import Study
from weirkeep.core.records import Finding, Json, Severity, Signal, Status
from weirkeep.core.refs import Ref, RefKind
from weirkeep.core.wording import counted
from weirkeep.knowledge.analysis.clusters import Cluster
from weirkeep.knowledge.analysis.pass_throughs import PassThrough, chains
from weirkeep.knowledge.analysis.signs import TITLES

# With more new leads of a kind than this at once, as after a first large load, they make one incident.
_MOST_INCIDENTS = 5
_BONDS = {"people": "share two or more officers or owners", "money": "mostly pay or are paid by the same few"}


@dataclass(frozen=True)
class Pattern:
    check: str
    members: Sequence[int]
    message: str
    source: PassThrough | Cluster
    # The finding that it already has.
    known: Finding | None = None


def patterns_of(study: Study, findings: Sequence[Finding], entity_now: Mapping[int, int]) -> list[Pattern]:
    """A lead is the one that it was while it has half of its members, whatever they have been merged into."""
    holders: dict[tuple[str, int], list[tuple[Finding, set[int]]]] = {}
    for finding in findings:
        members = {entity_now.get(member, member) for member in finding.details["members"]}
        for member in members:
            holders.setdefault((finding.check, member), []).append((finding, members))
    found, taken = [], set[Ref]()
    for pattern in _patterns(study):
        held = (pair for member in pattern.members for pair in holders.get((pattern.check, member), ()))
        same = (
            f for f, was in held if f.subject not in taken and 2 * len(was.intersection(pattern.members)) >= len(was)
        )
        if known := min(same, key=lambda finding: finding.details["found_at"], default=None):
            taken.add(known.subject)
        found.append(replace(pattern, known=known))
    return found


def describe_cluster(cluster: Cluster) -> str:
    members = f"{counted(cluster.organisations, 'organisation')} {_BONDS[cluster.bond]}"
    return f"{members}: {len(cluster.members):,} entities with {cluster.ties:,} ties among them."


def _patterns(study: Study) -> Iterator[Pattern]:
    for lead in study.pass_throughs():
        signs = "; ".join(TITLES[sign.name].lower() for sign in lead.holding)
        message = f"ent_{lead.entity} may be a pass-through. It shows {len(lead.holding)} of the 5 signs: {signs}."
        yield Pattern(PASS_THROUGH, [lead.entity], message, lead)
    for cluster in study.clusters():
        yield Pattern(CLUSTER, cluster.members, describe_cluster(cluster), cluster)


def findings_for(
    study: Study, patterns: Sequence[Pattern], used: set[Ref], now: datetime
) -> tuple[list[Finding], list[Signal]]:
    """Of every pattern, and the signals that the new ones rest on. `used` are the subjects that findings have."""
    findings, signals = [], []
    for pattern in patterns:
        seen: Json = {"namespace": study.namespace, "members": list(pattern.members)}
        if known := pattern.known:
            findings.append(replace(known, message=pattern.message, details={**known.details, **seen}, observed_at=now))
            continue
        kind = RefKind.CLUSTER if pattern.check == CLUSTER else RefKind.ENTITY
        subjects = (Ref(kind, (f"ent_{member}",)) for member in pattern.members)
        if subject := next((ref for ref in subjects if ref not in used), None):
            used.add(subject)
            signals.append(signal := Signal(f"graph.{pattern.check}", subject, now, seen, ANALYST))
            details = {**seen, "state": "new", "reviewed_by": None, "found_at": now.isoformat()}
            severity = Severity.LOW if pattern.check == CLUSTER else Severity.MEDIUM
            said = (pattern.check, signal.type, Status.FAIL, pattern.message, now, severity, details, (signal.id,))
            findings.append(Finding(subject, *said))
    return _with_roots(study, findings), signals


def _with_roots(study: Study, findings: Sequence[Finding]) -> list[Finding]:
    """Findings with one root are one incident. A chain of pass-throughs is one, and a new link of it joins that."""
    news = [finding for finding in findings if finding.status is Status.FAIL]
    by_entity = {finding.details["members"][0]: finding for finding in news if finding.check == PASS_THROUGH}
    in_chains = [[by_entity[entity] for entity in chain] for chain in chains(study.network, by_entity)]
    roots: dict[Ref, str] = {}
    for groups in (in_chains, [[finding] for finding in news if finding.check == CLUSTER]):
        fresh = [group for group in groups if not any("root" in finding.details for finding in group)]
        for group in groups:
            first = (fresh[0] if len(fresh) > _MOST_INCIDENTS else group)[0]
            root = next((each.details["root"] for each in group if "root" in each.details), str(first.subject))
            roots |= {finding.subject: root for finding in group}
    return [replace(f, details={"root": roots[f.subject], **f.details}) if f.subject in roots else f for f in findings]
