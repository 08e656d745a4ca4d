"""The part of the demo's story in which a supplier's API moves."""

from weirkeep.app import inbox
from weirkeep.app.connectors.health import probe_connectors
from weirkeep.app.demo.supplier import CONNECTOR, SupplierApi
from weirkeep.app.project import Project
from weirkeep.cli.connector_health import print_health
from weirkeep.cli.inbox import print_outcome
from weirkeep.cli.output import heading
from weirkeep.core.actors import COMMAND_LINE


def tell_of_supplier(project: Project, api: SupplierApi) -> None:
    heading("The manager turns to the cost of food. But the produce supplier has just moved its API.")
    probe_connectors(project, COMMAND_LINE, CONNECTOR)
    api.move()
    # One failure may be a blip.
    for _ in range(2):
        [health] = probe_connectors(project, COMMAND_LINE, CONNECTOR)
    print_health([health])

    heading("The connector has found the new address, and proposes its own repair. The manager approves.")
    [proposal] = health.waiting_proposals
    print_outcome(inbox.approve(project, COMMAND_LINE, proposal), as_json=False)
