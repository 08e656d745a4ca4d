"""Moves incidents on, given today's problems and their links. It changes the incidents that it is given, and no store.

A problem stays in the incident that it joined, so that an incident does not fall apart when its root recovers first.
It leaves when the root is healthy and something else explains it, or when the root has been healthy for long.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from weirkeep.core.incident_settings import IncidentSettings
from weirkeep.core.records import Severity
from weirkeep.core.refs import Ref
from weirkeep.core.wording import duration, listed
from weirkeep.runtime.incidents.incident import Incident, Member
from weirkeep.runtime.incidents.problems import Link, Problem

_REOPENINGS_THAT_ARE_FLAPPING = 2
# Time for a daily build to catch up with a source that has recovered.
_TO_CATCH_UP = timedelta(hours=26)


@dataclass(frozen=True)
class Event:
    incident: Incident
    action: str
    message: str
    evidence: Sequence[str] = ()
    # For a merge, the incident that goes on.
    survivor: Incident | None = None


@dataclass
class Lifecycle:
    scope: Ref
    # The open ones and the lately resolved. New ones are added.
    incidents: list[Incident]
    problems: Mapping[str, Problem]
    links: Mapping[str, Link]
    # Whether a member's check could not be made, which clears nothing.
    is_unknown: Callable[[Member], bool]
    settings: IncidentSettings
    now: datetime
    events: list[Event] = field(default_factory=list)

    def __post_init__(self) -> None:
        still_open = [incident for incident in self.incidents if not incident.resolved_at]
        self._by_root = {incident.root: incident for incident in still_open}
        self._holder = {m.key: incident for incident in still_open for m in incident.members.values() if m.active}
        self._former = {key: incident for incident in still_open for key in incident.members}
        self._resolved = {i.root: i for i in self.incidents if i.resolved_at and not i.merged_into}
        self._joined: dict[Incident, list[Member]] = defaultdict(list)
        self._openers: set[str] = set()

    def advance(self) -> list[Event]:
        for incident in self._open():
            self._follow_new_root(incident)
        for incident in self._open():
            self._release_strays(incident)
        for problem in sorted(self.problems.values(), key=lambda problem: (problem.severity is None, problem.onset)):
            self._place(problem)
        for incident in self._open():
            self._update_members(incident)
            self._settle(incident)
        return self.events

    def _open(self) -> list[Incident]:
        return [incident for incident in self.incidents if not incident.resolved_at]

    def _follow_new_root(self, incident: Incident) -> None:
        """A source with a lenient SLA fails after the tables built from it, and is only then known as their root."""
        heads = [member for member in incident.active if member.is_head and member.key in self.problems]
        links = [self.links[member.key] for member in heads]
        if len({link.root for link in links}) != 1 or links[0].root in (incident.root, heads[0].node):
            return
        # What went wrong only after the incident had opened cannot have caused it.
        if any(link.cause and self.problems[link.cause].onset > incident.opened_at for link in links):
            return
        other = self._holder_upstream(heads[0].key) or self._by_root.get(links[0].root)
        if other is incident:
            return
        for member, link in zip(heads, links, strict=True):
            incident.members[member.key] = Member.of(self.problems[member.key], link)
        self._by_root.pop(incident.root, None)
        if other:
            self._merge(incident, other, links[0].rationale)
        else:
            incident.root = links[0].root
            self._by_root[incident.root] = incident
            self._tell(incident, "traced", f"Traced to {incident.root.label}. {links[0].rationale}", heads)

    def _release_strays(self, incident: Incident) -> None:
        failing = [member for member in incident.active if member.key in self.problems]
        strays = [member for member in failing if self.links[member.key].root != incident.root]
        undecided = any(m.is_head and m.key not in self.problems and self.is_unknown(m) for m in incident.active)
        if not strays or undecided or any(self.links[m.key].root == incident.root for m in failing if m.is_head):
            incident.rootless_since = None
            return
        incident.rootless_since = incident.rootless_since or self.now
        if self.now - incident.rootless_since < _TO_CATCH_UP:
            strays = [member for member in strays if self._is_explained_elsewhere(member, incident)]
        for member in strays:
            del incident.members[member.key], self._holder[member.key]
            self._former.pop(member.key, None)
        if strays:
            self._tell(incident, "released", f"Its root no longer explains {_named(strays)}.", strays)

    def _is_explained_elsewhere(self, member: Member, incident: Incident) -> bool:
        other = self._by_root.get(self.links[member.key].root)
        return other is not None and other is not incident

    def _merge(self, incident: Incident, survivor: Incident, why: str) -> None:
        survivor.members |= incident.members
        self._holder |= {member.key: survivor for member in incident.active}
        self._former |= dict.fromkeys(incident.members, survivor)
        incident.resolved_at = self.now
        self.events.append(Event(incident, "merged", f"Merged into {survivor.id}. {why}", survivor=survivor))
        self._tell(survivor, "joined", f"{incident.id} has the same cause, and was merged in.", incident.active)

    def _holder_upstream(self, key: str) -> Incident | None:
        while (cause := self.links[key].cause) is not None:
            if cause in self._holder:
                return self._holder[cause]
            key = cause
        return None

    def _place(self, problem: Problem) -> None:
        chain, key = [], problem.key
        while key not in self._holder:
            chain.append(key)
            if (cause := self.links[key].cause) is None:
                break
            key = cause
        if not chain or not (incident := self._holder.get(key) or self._incident_for(self.problems[key])):
            return
        for key in reversed(chain):
            member = Member.of(self.problems[key], self.links[key])
            if member.is_head and self.links[key].root != incident.root:
                member = replace(
                    member, is_head=False, rationale="It was part of this incident before.", confidence=0.7
                )
            incident.members[key] = member
            self._holder[key] = incident
            self._joined[incident].append(member)

    def _incident_for(self, head: Problem) -> Incident | None:
        root = self.links[head.key].root
        if incident := self._by_root.get(root) or self._former.get(head.key):
            return incident
        if not head.severity:
            return None
        incident = self._resolved.get(root)
        if incident and head.key in incident.members:
            incident.resolved_at, incident.healthy_since, incident.reopened = None, None, incident.reopened + 1
            action, verb = "reopened", "Reopened"
        else:
            self.incidents.append(incident := Incident(self.scope, root, self.now))
            action, verb = "opened", "Opened"
        self._by_root[root] = incident
        self._openers.add(head.key)
        self.events.append(Event(incident, action, f"{verb} by {head.node.label}: {head.message}", [head.evidence]))
        return incident

    def _update_members(self, incident: Incident) -> None:
        if later := [member for member in self._joined.get(incident, []) if member.key not in self._openers]:
            self._tell(incident, "joined", f"Joined: {_named(later)}.", later)
        cleared = []
        for member in incident.active:
            if problem := self.problems.get(member.key):
                incident.members[member.key] = replace(member, **vars(problem), unverified=False)
            elif self.is_unknown(member):
                incident.members[member.key] = replace(member, unverified=True)
            else:
                incident.members[member.key] = replace(member, active=False)
                cleared.append(member)
        if cleared:
            self._tell(incident, "cleared", f"Recovered, or no longer watched: {_named(cleared)}.", cleared)

    def _settle(self, incident: Incident) -> None:
        if active := incident.active:
            # Where only symptoms are left, they cannot be checked, and an error resolves nothing.
            severities = [
                member.severity or Severity.MEDIUM for member in active if member.severity or not active[0].is_head
            ]
            self._set_severity(incident, max(severities, key=lambda severity: severity.rank, default=Severity.MEDIUM))
            incident.healthy_since = None
            return
        if incident.healthy_since and any(map(self.is_unknown, incident.members.values())):
            incident.healthy_since = self.now
        hold = self.settings.flapping_hold_minutes if incident.reopened >= _REOPENINGS_THAT_ARE_FLAPPING else 0
        if hold and not incident.healthy_since:
            self._tell(
                incident, "recovering", f"It has been flapping, so it resolves after {duration(hold)} of health."
            )
        incident.healthy_since = incident.healthy_since or self.now
        if self.now - incident.healthy_since >= timedelta(minutes=hold):
            incident.resolved_at = self.now
            self._tell(incident, "resolved", "Resolved: each of its checks has recovered, or is no longer watched.")

    def _set_severity(self, incident: Incident, severity: Severity) -> None:
        if incident.number and severity.rank > incident.severity.rank:
            self._tell(incident, "worsened", f"It went from {incident.severity} to {severity}.", incident.active[:1])
        incident.severity = severity

    def _tell(self, incident: Incident, action: str, message: str, members: Sequence[Member] = ()) -> None:
        self.events.append(Event(incident, action, message, [member.evidence for member in members]))


def _named(members: Sequence[Member]) -> str:
    return listed([f"{member.check} of {member.label}" for member in members])
