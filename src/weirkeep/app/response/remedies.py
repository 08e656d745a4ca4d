"""How each kind of proposal about monitoring is prepared, applied, verified and undone."""

from dataclasses import dataclass, field

from weirkeep.app.enrolment import monitor_row
from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.snapshot import load_catalog
from weirkeep.core.errors import ConflictError, InvalidInputError, NotFoundError, UnavailableError, WeirkeepError
from weirkeep.core.records import Finding, Json, Signal, Status
from weirkeep.core.refs import Ref
from weirkeep.core.typed import MOST_MINUTES
from weirkeep.core.wording import duration, listed
from weirkeep.discovery.proposals import forget_proposal, unanswered
from weirkeep.monitoring.monitor import FRESHNESS, SCHEMA, ColumnShape, Monitor
from weirkeep.monitoring.reading import STRUCTURE_SIGNAL
from weirkeep.monitoring.response.problems import UNREACHABLE
from weirkeep.monitoring.sentinels.schema import compare_columns
from weirkeep.monitoring.stored import add_monitors, change_monitors, delete_monitors, is_retired, monitor_of
from weirkeep.runtime.findings import end_findings, findings_on
from weirkeep.runtime.overrides import Override
from weirkeep.runtime.proposals import Proposal
from weirkeep.runtime.recovery import Change, Remedy
from weirkeep.runtime.roles import RECOVERY
from weirkeep.runtime.signals import load_batch
from weirkeep.store.database import Transaction
from weirkeep.warehouse.structure import Catalog


def remedies_for(project: Project, connection: Connection) -> dict[str, Remedy]:
    return {
        "accept_baseline": _AcceptBaseline(project, connection),
        "relax_sla": _RelaxSla(project, connection, lifetime_minutes=30 * 1440),
        "enroll_table": _EnrollTable(project, connection),
        "retire_table": _RetireTable(project, connection),
    }


@dataclass
class _OnTable:
    project: Project
    connection: Connection
    lifetime_minutes: int | None = None
    _structures: dict[str, dict[Ref, Signal]] = field(default_factory=dict)

    def _monitor(self, transaction: Transaction, target: Ref) -> Monitor:
        if not (monitor := monitor_of(transaction, self.connection, target.table_name)):
            raise NotFoundError(f"{target.label} is not watched.")
        return monitor

    def _last_structure(self, transaction: Transaction, monitor: Monitor) -> Json:
        if (batch := monitor.batch_id or "") not in self._structures:
            self._structures[batch] = {
                s.source: s for s in load_batch(transaction, batch) if s.type == STRUCTURE_SIGNAL
            }
        signal = self._structures[batch].get(monitor.ref)
        return signal.payload if signal else {}

    def _not_passing(self, transaction: Transaction, target: Ref, check: str | None = None) -> list[Finding]:
        found = findings_on(transaction, self.connection.ref, target)
        found = [f for f in found if f.status in (Status.FAIL, Status.ERROR) and check in (None, f.check)]
        if outage := next((finding for finding in found if finding.type == UNREACHABLE), None):
            raise UnavailableError(outage.message)
        return found


class _AcceptBaseline(_OnTable):
    def prepare(self, transaction: Transaction, target: Ref, wish: Json) -> Change:
        monitor = self._monitor(transaction, target)
        columns = self._last_structure(transaction, monitor).get("columns")
        changes = compare_columns(monitor.baseline_columns, [ColumnShape(*c) for c in columns]) if columns else []
        if not changes:
            raise ConflictError(f"The last scan of {target.label} saw no change of schema to accept.")
        summary = f"Accept the new schema of {target.label}: {listed([change.description for change in changes], 20)}."
        return Change({"baseline": columns, "before": monitor.baseline}, summary)

    def apply(self, transaction: Transaction, proposal: Proposal) -> Json:
        monitor = self._monitor(transaction, proposal.target)
        if monitor.baseline != proposal.payload["before"]:
            raise ConflictError(f"The baseline of {proposal.target.label} has changed since this was proposed.")
        change_monitors(transaction, {monitor.id: {"baseline": proposal.payload["baseline"]}})
        return {}

    def objection(self, transaction: Transaction, proposal: Proposal) -> str | None:
        return next((finding.message for finding in self._not_passing(transaction, proposal.target, SCHEMA)), None)

    def in_force(self, transaction: Transaction, override: Override) -> bool:
        monitor = monitor_of(transaction, self.connection, override.proposal.target.table_name)
        return monitor is not None and monitor.baseline == override.proposal.payload["baseline"]

    def undo(self, transaction: Transaction, override: Override) -> None:
        monitor = self._monitor(transaction, override.proposal.target)
        change_monitors(transaction, {monitor.id: {"baseline": override.proposal.payload["before"]}})


class _RelaxSla(_OnTable):
    def prepare(self, transaction: Transaction, target: Ref, wish: Json) -> Change:
        monitor, minutes = self._monitor(transaction, target), wish.get("sla_minutes")
        freshness = (f.details for f in findings_on(transaction, self.connection.ref, target) if f.check == FRESHNESS)
        if not (current := next(freshness, {}).get("sla_minutes")) or wish.get("flapping_minutes", current) != current:
            raise ConflictError(f"{target.label} has no such SLA now.")
        if type(minutes) is not int or not current < minutes <= MOST_MINUTES:
            raise InvalidInputError(f"`sla_minutes` must be a whole number above the present {current:g}.")
        summary = f"Relax the SLA of {target.label} from {duration(current)} to {duration(minutes)}."
        return Change({"sla_minutes": minutes, "before": monitor.sla_minutes}, summary, monitor.sla_minutes is not None)

    def apply(self, transaction: Transaction, proposal: Proposal) -> Json:
        monitor = self._monitor(transaction, proposal.target)
        if monitor.sla_minutes != proposal.payload["before"]:
            raise ConflictError(f"A person has changed the SLA of {proposal.target.label} since this was proposed.")
        change_monitors(transaction, {monitor.id: {"sla_minutes": proposal.payload["sla_minutes"]}})
        return {}

    def objection(self, transaction: Transaction, proposal: Proposal) -> str | None:
        return next((finding.message for finding in self._not_passing(transaction, proposal.target, FRESHNESS)), None)

    def in_force(self, transaction: Transaction, override: Override) -> bool:
        monitor = monitor_of(transaction, self.connection, override.proposal.target.table_name)
        return monitor is not None and monitor.sla_minutes == override.proposal.payload["sla_minutes"]

    def undo(self, transaction: Transaction, override: Override) -> None:
        monitor = self._monitor(transaction, override.proposal.target)
        change_monitors(transaction, {monitor.id: {"sla_minutes": override.proposal.payload["before"]}})


@dataclass
class _EnrollTable(_OnTable):
    _catalog: Catalog | None = None

    def prepare(self, transaction: Transaction, target: Ref, wish: Json) -> Change:
        self._catalog = self._catalog or load_catalog(transaction, self.connection)
        found, table = unanswered(transaction, self.connection, target.table_name), self._catalog.get(target.table_name)
        if not found or not table:
            raise ConflictError(f"{target.label} is not a new table.")
        row = monitor_row(found[0], table)
        return Change(row, f"Watch the new {row['role']} table {target.label}, for {', '.join(row['checks'])}.")

    def apply(self, transaction: Transaction, proposal: Proposal) -> Json:
        if monitor_of(transaction, self.connection, proposal.target.table_name):
            raise ConflictError(f"{proposal.target.label} is watched already.")
        made = {"enrolled_at": self.project.clock(), "enrolled_by": RECOVERY.actor}
        add_monitors(transaction, self.connection, [{**proposal.payload, **made}])
        return {"monitor": self._monitor(transaction, proposal.target).id}

    def objection(self, transaction: Transaction, proposal: Proposal) -> str | None:
        """A table that turns out to be stale is being watched all right. One that is gone or unreadable is not."""
        found = self._not_passing(transaction, proposal.target)
        return next((f.message for f in found if f.status is Status.ERROR or f.check == SCHEMA), None)

    def in_force(self, transaction: Transaction, override: Override) -> bool:
        monitor = monitor_of(transaction, self.connection, override.proposal.target.table_name)
        return monitor is not None and monitor.id == override.undo["monitor"]

    def undo(self, transaction: Transaction, override: Override) -> None:
        target = override.proposal.target
        delete_monitors(transaction, [self._monitor(transaction, target)])
        end_findings(transaction, self.connection.ref, lambda ref: ref.path[:3] == target.path, self.project.clock())


class _RetireTable(_OnTable):
    def prepare(self, transaction: Transaction, target: Ref, wish: Json) -> Change:
        monitor = self._monitor(transaction, target)
        if self._last_structure(transaction, monitor).get("exists") is not False:
            raise ConflictError(f"{target.label} was there at the last scan.")
        return Change({"monitor": monitor.id}, f"Stop watching {target.label}, which was dropped. Its history is kept.")

    def apply(self, transaction: Transaction, proposal: Proposal) -> Json:
        target, now = proposal.target, self.project.clock()
        change_monitors(transaction, {self._monitor(transaction, target).id: {"retired_at": now}})
        # Should it come back, it is a new table again.
        forget_proposal(transaction, self.connection, target.table_name)
        end_findings(transaction, self.connection.ref, lambda ref: ref.path[:3] == target.path, now)
        return {}

    def objection(self, transaction: Transaction, proposal: Proposal) -> str | None:
        try:
            with self.project.warehouse(self.connection) as warehouse:
                catalog = warehouse.catalog()
        except UnavailableError:
            raise
        except WeirkeepError as error:
            return error.cause
        return f"{proposal.target.label} is there again." if proposal.target.table_name in catalog else None

    def in_force(self, transaction: Transaction, override: Override) -> bool:
        return is_retired(transaction, override.proposal.payload["monitor"])

    def undo(self, transaction: Transaction, override: Override) -> None:
        change_monitors(transaction, {override.proposal.payload["monitor"]: {"retired_at": None, "due_now": True}})
