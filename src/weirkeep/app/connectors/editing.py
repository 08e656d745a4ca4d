"""Adds, saves and removes definitions. A saved one is stored; an added one is a file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from weirkeep.app.connectors.library import BUILT_IN_TOOLS, connector_ref, written_library
from weirkeep.app.connectors.listing import ConnectorView, show_connector
from weirkeep.app.connectors.surroundings import ProjectSurroundings
from weirkeep.app.project import Project
from weirkeep.connectors.definition.checks import Flaw
from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.definition.reading import parse_connector
from weirkeep.connectors.library import FOLDER, KIND, Library, tool_name
from weirkeep.connectors.secrets import forget_secret
from weirkeep.connectors.templates import TEMPLATES, template_names, template_text
from weirkeep.core.actors import Access, Actor, may_read_rows, require
from weirkeep.core.errors import ConflictError, ForbiddenError, InvalidInputError, WeirkeepError, did_you_mean
from weirkeep.files.folders import shown_path
from weirkeep.files.templates import require_id, with_id, write_new
from weirkeep.runtime.definitions import save_definition

_VARIABLE = re.compile(r"^ +env_var:.*\n|, *env_var: *\w+", re.MULTILINE)


class Template(BaseModel):
    id: str
    name: str
    description: str
    # Ready for `save_connector`: it names no environment variable.
    yaml: str


class Removal(BaseModel):
    id: str
    # Where its file was moved.
    kept_at: str | None = None
    # The file that is in use again, now that the stored definition has gone.
    uncovered: str | None = None


def list_templates(project: Project, actor: Actor) -> list[Template]:
    require(actor, Access.VIEWER, "see connectors")
    texts = {name: _VARIABLE.sub("", template_text(name)) for name in template_names()}
    parsed = [(parse_connector(text, name), text) for name, text in texts.items()]
    return [Template(id=each.id, name=each.name, description=each.description, yaml=text) for each, text in parsed]


def check_connector(project: Project, actor: Actor, yaml_text: str) -> Connector:
    """Raises what `save_connector` would for this text, and stores nothing."""
    require(actor, Access.EDITOR, "define connectors")
    library = written_library(project)

    def flaws(connector: Connector) -> Iterator[Flaw]:
        yield from _out_of_reach(project, actor, library, connector)
        yield from _taken_tools(library, connector)

    return parse_connector(yaml_text, "The definition", flaws)


def save_connector(project: Project, actor: Actor, yaml_text: str, *, based_on: int | None = None) -> ConnectorView:
    """`based_on` is the revision that was edited, or 0 for none. A change made meanwhile is then a conflict."""
    name = check_connector(project, actor, yaml_text).id
    with project.store.write() as transaction:
        saved = save_definition(transaction, actor, project.clock(), KIND, name, yaml_text, based_on)
        project.audit(transaction, actor, "connector.saved", connector_ref(name), f"Revision {saved.revision}.")
    return show_connector(project, actor, name)


def add_connector(project: Project, actor: Actor, source: str, name: str | None = None) -> ConnectorView:
    """Copies a template or a YAML file into `connectors/`, under the id `name` if one is given."""
    require(actor, Access.ADMINISTRATOR, "write the project's files")
    return write_connector(project, actor, TEMPLATES.text_or_file(source), source, name)


def write_connector(project: Project, actor: Actor, text: str, source: str, name: str | None = None) -> ConnectorView:
    """As `add_connector`, from text. `source` names it in errors."""
    require(actor, Access.ADMINISTRATOR, "write the project's files")
    library, text = written_library(project), with_id(text, name)
    added = parse_connector(text, source, lambda connector: _taken_tools(library, connector)).id
    require_id(added, name, source)
    path = project.root / FOLDER / f"{added}.yaml"
    if os.path.lexists(path) or any(entry.id == added for entry in library.entries):
        raise ConflictError(f"There is already a connector {added}.", "Give the new one another id with --id.")
    write_new(path, text)
    with project.store.write() as transaction:
        project.audit(transaction, actor, "connector.added", connector_ref(added), shown_path(project.root, path))
    return show_connector(project, actor, added)


def remove_connector(project: Project, actor: Actor, name: str, *, file_too: bool = False) -> Removal:
    """With its credential. A stored one keeps its revisions; a file is moved into the state folder."""
    require(actor, Access.EDITOR, "remove connectors")
    entry, removal = written_library(project).find(name), Removal(id=name)
    file = shown_path(project.root, entry.file) if entry.file else None
    if not entry.stored:
        require(actor, Access.ADMINISTRATOR, "remove the project's files")
        if not file_too:
            raise ConflictError(
                f"{name} is defined in {file}.", f"`weirkeep connector remove {name}` removes the file."
            )
    with project.store.write() as transaction:
        if entry.stored:
            save_definition(transaction, actor, project.clock(), KIND, name, None, entry.stored.revision)
            removal.uncovered = file
        elif entry.file:
            removal.kept_at = shown_path(project.root, _set_aside(project, entry.file))
        forget_secret(transaction, name, entry.stored.owner if entry.stored else None)
        project.audit(transaction, actor, "connector.removed", connector_ref(name), removal.kept_at or "Stored.")
    return removal


def _set_aside(project: Project, file: Path) -> Path:
    from shutil import move

    kept = project.state_folder / "removed" / f"{project.clock():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}-{file.name}"
    try:
        kept.parent.mkdir(exist_ok=True)
        move(file, kept)
    except OSError as error:
        raise InvalidInputError(f"Could not move {file}: {error.strerror}.", "Check its permissions.") from None
    return kept


def _taken_tools(library: Library, connector: Connector) -> Iterator[Flaw]:
    others = [each.connector for each in library.usable if each.id != connector.id]
    taken = {*BUILT_IN_TOOLS, *(tool_name(other, endpoint) for other in others for endpoint in other.endpoints)}
    for endpoint in connector.endpoints:
        if (name := tool_name(connector, endpoint)) in taken:
            yield Flaw(
                ("endpoints", endpoint), f"would have the tool name {name}, which is taken", "Set its tool_name."
            )
        taken.add(name)


def _out_of_reach(project: Project, actor: Actor, library: Library, connector: Connector) -> Iterator[Flaw]:
    connection, is_trusted = connector.connection, actor.access >= Access.ADMINISTRATOR
    shadows = any(entry.id == connector.id and entry.file for entry in library.entries)
    if connection.auth and connection.auth.env_var and (shadows or not is_trusted):
        cause = "cannot be used in place of a file's connector" if is_trusted else "is for administrators only"
        yield Flaw(("connection", "auth", "env_var"), cause, "Remove it, and store the credential after saving.")
    if connection.database and not may_read_rows(actor, connection.database):
        fix = "Ask an administrator for a grant on it."
        yield Flaw(("connection", "database"), f"is a connection whose rows {actor.name} may not read", fix)
    elif connection.database:
        yield from _query_flaws(project, connector, connection.database)
    surroundings = ProjectSurroundings(project, actor, is_trusted)
    for name, endpoint in connector.endpoints.items():
        if connector.type in ("file_parser", "rss_feed") and not (connection.base_url or endpoint.url_template):
            try:
                surroundings.file(endpoint.path)
            except ForbiddenError as error:
                yield Flaw(("endpoints", name, "path"), f"cannot be read: {error.cause.rstrip('.')}", error.fix)


def _query_flaws(project: Project, connector: Connector, database: str) -> Iterator[Flaw]:
    from weirkeep.connectors.kinds.database import checked_query

    if database not in (names := [each.name for each in project.connections()]):
        yield Flaw(("connection", "database"), "is not a connection", did_you_mean(database, names))
        return
    with project.warehouse(project.connection(database)) as warehouse:
        for name, endpoint in connector.endpoints.items():
            try:
                if endpoint.query:
                    checked_query(endpoint, warehouse.dialect)
            except WeirkeepError as error:
                yield Flaw(("endpoints", name, "query"), f"is refused: {error.cause.rstrip('.')}", error.fix)
