"""Takes executions' steps in a server's own threads, so that no page waits for them."""

import logging
from threading import BoundedSemaphore, Lock, Thread

from weirkeep.agents.executions.stored import get_execution, lineage_of
from weirkeep.app.alerts import deliver_alerts
from weirkeep.app.playbooks.steering import carry_on
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE

log = logging.getLogger(__name__)
MOST_AT_ONCE = 4


class Runner:
    """A server that stops does not wait for it. What was under way is then Dagster's to take up, or a retry's."""

    def __init__(self) -> None:
        self._turns, self._lock = BoundedSemaphore(MOST_AT_ONCE), Lock()
        self._in_hand: list[list[str]] = []

    def has(self, execution_id: str) -> bool:
        """Whether it runs here, or waits for its turn to."""
        with self._lock:
            return any(execution_id in each for each in self._in_hand)

    def start(self, project: Project, execution_id: str) -> None:
        """It asks for no role: whatever queued the execution has done that."""
        with project.store.read() as transaction:
            lineage = [each.id for each in lineage_of(transaction, get_execution(transaction, execution_id))]
        with self._lock:
            self._in_hand.append(lineage)
        Thread(target=self._run, args=(project, lineage), name=execution_id, daemon=True).start()

    def _run(self, project: Project, lineage: list[str]) -> None:
        try:
            with self._turns:
                with project.store.read() as transaction:
                    execution = get_execution(transaction, lineage[0])
                carry_on(project, execution)
            if not execution.dry_run:
                deliver_alerts(project, COMMAND_LINE)
        except Exception:
            log.exception("%s could not be carried on.", lineage[0])
        finally:
            with self._lock:
                self._in_hand.remove(lineage)
