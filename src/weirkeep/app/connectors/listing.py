"""What connectors there are, and what each takes and gives."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from weirkeep.app.connectors.library import may_use, open_library, written_library
from weirkeep.app.project import Project
from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.definition.endpoint import OutputField, Parameter
from weirkeep.connectors.definition.entities import EntityField
from weirkeep.connectors.errors import CallError
from weirkeep.connectors.library import KIND, Broken, Loaded, tool_name
from weirkeep.connectors.secrets import find_secret
from weirkeep.core import limits
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import NotFoundError
from weirkeep.files.folders import shown_path
from weirkeep.files.text import read_text
from weirkeep.runtime.definitions import revisions_of

CredentialState = Literal["not_needed", "stored", "environment", "missing"]


class ParameterView(Parameter, frozen=True, serialize_by_alias=True):
    """With `required` and `in` as they apply, whether they were written or not."""


class EndpointView(BaseModel):
    name: str
    tool: str
    description: str
    writes: bool
    parameters: list[ParameterView]
    # Empty where only the source can tell.
    fields: list[str]
    output_schema: list[OutputField]
    entity_type: str | None
    entity_extraction: list[EntityField]


class ConnectorView(BaseModel):
    id: str
    source: Literal["file", "stored"]
    # Its own file, or the one that it takes the place of.
    file: str | None
    owner: str | None
    revision: int | None
    # Why it cannot be used. The fields below are then empty.
    error: str | None = None
    name: str = ""
    type: str | None = None
    description: str = ""
    base_url: str | None = None
    credential: CredentialState | None = None
    variable: str | None = None
    may_call: bool = False
    endpoints: list[EndpointView] = []


class Revision(BaseModel):
    revision: int
    author: str
    saved_at: datetime
    removed: bool


class ConnectorYaml(BaseModel):
    id: str
    yaml: str
    revision: int | None


def list_connectors(project: Project, actor: Actor) -> list[ConnectorView]:
    require(actor, Access.VIEWER, "see connectors")
    return [_view(project, actor, entry) for entry in open_library(project).entries]


def show_connector(project: Project, actor: Actor, name: str) -> ConnectorView:
    require(actor, Access.VIEWER, "see connectors")
    return _view(project, actor, open_library(project).find(name))


def connector_revisions(project: Project, actor: Actor, name: str) -> list[Revision]:
    """Oldest first. A file has none."""
    require(actor, Access.VIEWER, "see connectors")
    with project.store.read() as transaction:
        found = revisions_of(transaction, KIND, name)
    return [
        Revision(revision=each.revision, author=each.author, saved_at=each.saved_at, removed=each.text is None)
        for each in found
    ]


def export_connector(project: Project, actor: Actor, name: str, revision: int | None = None) -> ConnectorYaml:
    """As it was written, without overrides."""
    require(actor, Access.EDITOR, "read a connector's definition")
    if revision is not None:
        with project.store.read() as transaction:
            texts = {each.revision: each.text for each in revisions_of(transaction, KIND, name)}
        if not (text := texts.get(revision)):
            raise NotFoundError(
                f"{name} has no revision {revision}.", f"`weirkeep connector show {name}` gives the latest."
            )
        return ConnectorYaml(id=name, yaml=text, revision=revision)
    entry = written_library(project).find(name)
    if entry.stored:
        return ConnectorYaml(id=name, yaml=entry.stored.text or "", revision=entry.stored.revision)
    if isinstance(entry, Broken):
        # What is wrong with it may be a pasted secret.
        require(actor, Access.ADMINISTRATOR, "read a file that is not a valid definition")
    return ConnectorYaml(id=name, yaml=read_text(entry.file or "", most_bytes=limits.YAML_BYTES), revision=None)


def _view(project: Project, actor: Actor, entry: Loaded | Broken) -> ConnectorView:
    view = ConnectorView(
        id=entry.id,
        source="stored" if entry.stored else "file",
        file=shown_path(project.root, entry.file) if entry.file else None,
        owner=entry.stored.owner if entry.stored else None,
        revision=entry.stored.revision if entry.stored else None,
    )
    if isinstance(entry, Broken):
        view.error = f"{entry.cause} {entry.fix}".strip()
        return view
    connector = entry.connector
    view.name, view.type, view.description = connector.name or entry.id, connector.type, connector.description
    view.base_url = (connector.connection.base_url or "").partition("?")[0] or None
    view.credential, view.variable, view.may_call = _credential(project, entry), entry.variable, may_use(actor, entry)
    view.endpoints = [_endpoint_view(connector, name) for name in connector.endpoints]
    return view


def _credential(project: Project, loaded: Loaded) -> CredentialState:
    if not loaded.connector.connection.needs_secret:
        return "not_needed"
    try:
        with project.store.read() as transaction:
            _, variable = find_secret(transaction, project.vault, project.environ, loaded)
    except CallError:
        return "missing"
    return "environment" if variable else "stored"


def _endpoint_view(connector: Connector, name: str) -> EndpointView:
    endpoint = connector.endpoints[name]
    parameters = [
        each.model_dump(by_alias=True) | {"required": endpoint.needs(each), "in": connector.place_of(endpoint, each)}
        for each in endpoint.parameters
    ]
    return EndpointView(
        name=name,
        tool=tool_name(connector, name),
        description=endpoint.description,
        writes=connector.writes(endpoint),
        parameters=list(map(ParameterView.model_validate, parameters)),
        fields=endpoint.field_names,
        output_schema=list(endpoint.output_schema.fields),
        entity_type=endpoint.response_mapping.entity_type,
        entity_extraction=list(endpoint.entity_extraction),
    )
