"""The date from which a question's periods are counted."""

from datetime import date

from weirkeep.app.project import Project
from weirkeep.core.actors import Actor, may_read_rows
from weirkeep.core.zones import zone_named


def today_on(project: Project, actor: Actor, connection_name: str) -> date:
    """In the connection's zone, or else in the warehouse's own, as for scans."""
    connection, now = project.connection(connection_name), project.clock()
    if connection.timezone:
        return now.astimezone(zone_named(connection.timezone)).date()
    if not may_read_rows(actor, connection_name):
        return now.date()
    with project.warehouse(connection, project.settings.semantic.statement_timeout_seconds) as warehouse:
        return now.astimezone(warehouse.timezone()).date()
