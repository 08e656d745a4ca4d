"""Signals, findings and the audit log."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from weirkeep.app import evidence, inbox, incidents
from weirkeep.app.documents.evidence import EntryJson, SignalJson, entry_json, signal_json
from weirkeep.app.documents.monitoring import FindingJson, spell_json
from weirkeep.app.history import find_monitor
from weirkeep.core.errors import about_field
from weirkeep.core.records import Status
from weirkeep.core.refs import Ref
from weirkeep.web.api.callers import Caller, Editor, Viewer
from weirkeep.web.api.routing import Body, Paging, api_router

router = api_router("Evidence")
OneTable = Annotated[str | None, Query(description="One watched table.")]


class Report(Body):
    connection: str
    origin: str = Field(description="Who says so, such as airflow.")
    text: str
    table: str | None = None
    trust: float = Field(0.5, ge=0, le=1)


@router.get("/signals")
def list_signals(
    caller: Viewer,
    paging: Paging,
    connection: str | None = None,
    table: OneTable = None,
    kind: Annotated[str, Query(alias="type", description="A prefix, such as external.")] = "",
) -> list[SignalJson]:
    """What scans saw and what was posted, newest first."""
    return paging.of(
        evidence.list_signals(*caller, paging.window, _about(caller, connection, table), kind), signal_json
    )


@router.post("/signals")
def post_signal(caller: Editor, said: Report) -> SignalJson:
    """Another system's word about a table or a connection. It is evidence, and opens no incident."""
    with about_field("table"):
        return signal_json(
            incidents.post_signal(*caller, said.connection, said.table, said.origin, said.text, said.trust)
        )


@router.get("/findings")
def list_findings(
    caller: Viewer,
    paging: Paging,
    connection: str | None = None,
    table: OneTable = None,
    check: str | None = None,
    status: Status | None = None,
    everything: Annotated[bool, Query(alias="all", description="Also those that have ended.")] = False,
) -> list[FindingJson]:
    """Each spell during which a check gave one verdict, newest first."""
    about = _about(caller, connection, table)
    found = evidence.list_findings(*caller, paging.window, about, check=check, status=status, ended_too=everything)
    return paging.of(found, spell_json)


@router.get("/audit")
def audit(
    caller: Viewer,
    paging: Paging,
    about: Annotated[str | None, Query(description="One incident or proposal.")] = None,
    action: Annotated[str, Query(description="A prefix, such as proposal.")] = "",
    actor: str = "",
) -> list[EntryJson]:
    """The latest entries, oldest first. `offset` counts back from the newest."""
    return paging.of(inbox.audit_trail(*caller, paging.window, about, action=action, by=actor), entry_json)[::-1]


def _about(caller: Caller, connection: str | None, table: str | None) -> Ref | None:
    if table:
        return find_monitor(caller.project, connection, table)[1].ref
    return caller.project.connection(connection).ref if connection else None
