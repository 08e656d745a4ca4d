"""A connector's one secret: in the environment, or stored for one owner's connector and the hosts that it named."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress

from weirkeep.connectors.errors import CallError, Fault
from weirkeep.connectors.library import Loaded
from weirkeep.core.errors import InvalidInputError
from weirkeep.http.urls import origin
from weirkeep.store.database import Transaction
from weirkeep.store.secrets import Vault
from weirkeep.store.statements import upsert
from weirkeep.store.tables.connectors import connector_secrets as table


def store_secret(transaction: Transaction, vault: Vault, loaded: Loaded, secret: str) -> None:
    # The binding is sealed with it, so a row that is copied to another connector is of no use.
    sealed = vault.encrypt(json.dumps({"binding": _binding(loaded), "secret": secret}))
    upsert(transaction, table, [{"connector": loaded.id, "owner": _owner(loaded), "sealed": sealed}])


def forget_secret(transaction: Transaction, connector: str, owner: str | None) -> bool:
    return bool(transaction.execute(table.delete().filter_by(connector=connector, owner=owner or "")).rowcount)


def has_own_secret(transaction: Transaction, connector: str, agent: str) -> bool:
    return bool(transaction.execute(table.select().filter_by(connector=connector, owner=f"agent:{agent}")).first())


def forget_own_secrets(transaction: Transaction, agent: str, but: Collection[str]) -> None:
    transaction.execute(table.delete().filter_by(owner=f"agent:{agent}").where(table.c.connector.not_in(but)))


def pass_secrets(transaction: Transaction, vault: Vault, owner: str, successor: str) -> None:
    """With the owner's connectors, which stay bound to the same hosts."""
    for row in transaction.execute(table.delete().filter_by(owner=owner).returning(table)).all():
        with suppress(InvalidInputError):
            opened = json.loads(vault.decrypt(row.sealed))
            opened["binding"] = [successor if (at, e) == (1, owner) else e for at, e in enumerate(opened["binding"])]
            sealed = vault.encrypt(json.dumps(opened))
            upsert(transaction, table, [{"connector": row.connector, "owner": successor, "sealed": sealed}])


def find_secret(
    transaction: Transaction, vault: Vault, environ: Mapping[str, str], loaded: Loaded
) -> tuple[str, str | None]:
    """The secret, and the variable that held it unless it was stored."""
    store_it = f"with `weirkeep connector credential {loaded.id}`."
    cause, variable = "No credential is stored for it.", loaded.variable
    if loaded.binding and loaded.agent_with_credential:
        store_it, variable = f"with `weirkeep agent credential {loaded.binding.handle} {loaded.id}`.", None
        cause = f"@{loaded.binding.handle} needs a credential of its own for it."
    if row := transaction.execute(table.select().filter_by(connector=loaded.id, owner=_owner(loaded))).first():
        try:
            opened = json.loads(vault.decrypt(row.sealed))
            if opened["binding"] == _binding(loaded):
                return opened["secret"], None
            cause = "Its credential was stored for another host."
        except InvalidInputError:
            cause = "Its credential cannot be decrypted with the project's secret key."
    elif variable:
        cause = f"The environment variable {variable} is not set."
    if variable and (value := environ.get(variable, "").strip()):
        return value, variable
    fix = f"Set {variable}, or store the secret {store_it}" if variable else f"Store it {store_it}"
    raise CallError(Fault.NO_CREDENTIALS, cause, fix)


def _owner(loaded: Loaded) -> str:
    if agent := loaded.agent_with_credential:
        return f"agent:{agent}"
    return loaded.stored.owner if loaded.stored else ""


def _binding(loaded: Loaded) -> list[str]:
    connection = loaded.as_written.connection
    urls = (connection.base_url, connection.auth.token_url if connection.auth else None)
    return [loaded.id, _owner(loaded), *(origin(url) for url in urls if url)]
