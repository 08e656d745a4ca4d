"""Stores a connector's secret. Nothing gives it back."""

from weirkeep.app.connectors.library import connector_ref, written_library
from weirkeep.app.connectors.listing import ConnectorView, show_connector
from weirkeep.app.project import Project
from weirkeep.connectors.library import Broken, Loaded
from weirkeep.connectors.secrets import forget_secret, store_secret
from weirkeep.core import limits
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ForbiddenError, InvalidInputError, NotFoundError


def set_credential(project: Project, actor: Actor, name: str, secret: str) -> ConnectorView:
    """It holds for this owner's connector, and only while that names the same hosts."""
    require(actor, Access.EDITOR, "set credentials")
    loaded = written_library(project).get(name)
    _require_ownership(actor, loaded)
    with project.store.write() as transaction:
        store_secret(transaction, project.vault, loaded, checked_secret(loaded, secret))
        project.audit(transaction, actor, "connector.credential_set", connector_ref(name), "Stored encrypted.")
    return show_connector(project, actor, name)


def checked_secret(loaded: Loaded, secret: str) -> str:
    if not loaded.connector.connection.needs_secret:
        raise InvalidInputError(f"{loaded.id} does not sign in.", "Add 'auth' to its connection first.")
    if (
        not 0 < len(secret := secret.strip().removeprefix("\ufeff")) <= limits.SECRET_CHARACTERS
        or not secret.isprintable()
    ):
        raise InvalidInputError(
            f"A secret is one line of 1 to {limits.SECRET_CHARACTERS:,} characters.", "Paste it again."
        )
    return secret


def remove_credential(project: Project, actor: Actor, name: str) -> ConnectorView:
    require(actor, Access.EDITOR, "remove credentials")
    entry = written_library(project).find(name)
    _require_ownership(actor, entry)
    with project.store.write() as transaction:
        if not forget_secret(transaction, name, entry.stored.owner if entry.stored else None):
            raise NotFoundError(f"No credential is stored for {name}.")
        project.audit(transaction, actor, "connector.credential_removed", connector_ref(name), "Removed.")
    return show_connector(project, actor, name)


def _require_ownership(actor: Actor, entry: Loaded | Broken) -> None:
    if entry.stored is None:
        require(actor, Access.ADMINISTRATOR, "change the credential of a file's connector")
    elif not entry.stored.is_open_to(actor):
        raise ForbiddenError(f"{entry.id} belongs to {entry.stored.owner}.", "Save a copy under another id.")
