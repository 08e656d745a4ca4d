"""The console's pages. They are rendered here, and htmx renews parts of them."""

from weirkeep.web.console import (
    account,
    audit,
    connections,
    connectors,
    discovery,
    entities,
    executions,
    explorer,
    inbox,
    incidents,
    lineage,
    matches,
    outputs,
    overview,
    playbooks,
    questions,
    semantic,
    settings,
    sign_in,
    table,
    tables,
)

ROUTERS = [
    module.router
    for module in (
        sign_in,
        overview,
        connections,
        discovery,
        tables,
        table,
        lineage,
        incidents,
        inbox,
        questions,
        semantic,
        connectors,
        playbooks,
        executions,
        entities,
        explorer,
        matches,
        outputs,
        audit,
        settings,
        account,
    )
]
