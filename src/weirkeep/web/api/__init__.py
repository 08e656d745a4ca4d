"""The REST API. A route gives the same JSON as its command."""

from weirkeep.web.api import (
    agents,
    alerts,
    assembly,
    chat,
    connections,
    connectors,
    evidence,
    executions,
    graph,
    graph_analysis,
    inbox,
    incidents,
    lineage,
    outputs,
    playbooks,
    semantic,
    service,
    tables,
    teams,
    users,
)

ROUTERS = [
    module.router
    for module in (
        service,
        connections,
        tables,
        lineage,
        incidents,
        inbox,
        evidence,
        semantic,
        connectors,
        playbooks,
        executions,
        agents,
        assembly,
        chat,
        teams,
        graph,
        graph_analysis,
        outputs,
        alerts,
        users,
    )
]
