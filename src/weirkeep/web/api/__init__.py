"""The REST API. A route gives the same JSON as its command."""

from weirkeep.web.api import (
    alerts,
    connections,
    connectors,
    evidence,
    inbox,
    incidents,
    lineage,
    outputs,
    semantic,
    service,
    tables,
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
        outputs,
        alerts,
        users,
    )
]
