"""Users, their roles and grants, and their API tokens."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ConflictError, InvalidInputError, NotFoundError
from weirkeep.core.numbering import number_in
from weirkeep.core.wording import one_line
from weirkeep.runtime.access import users as stored
from weirkeep.runtime.access.credentials import Credential, Kind, find_credential, issue, load_credentials, withdraw
from weirkeep.runtime.access.users import User
from weirkeep.store.database import Transaction

MOST_TOKEN_DAYS = 3660


@dataclass(frozen=True)
class Token:
    credential: Credential
    user: User

    @property
    def id(self) -> str:
        return f"tok_{self.credential.number}"


def list_users(project: Project, actor: Actor) -> list[User]:
    require(actor, Access.ADMINISTRATOR, "list users")
    with project.store.read() as transaction:
        return stored.load_users(transaction)


def user_names(project: Project, actor: Actor) -> list[str]:
    require(actor, Access.VIEWER, "see who the users are")
    with project.store.read() as transaction:
        return sorted(user.name for user in stored.load_users(transaction))


def add_user(project: Project, actor: Actor, name: str, access: Access | None = None) -> User:
    """Without a role, the first user is an administrator and the others are viewers."""
    require(actor, Access.ADMINISTRATOR, "add a user")
    with project.store.write() as transaction:
        return add_user_in(project, transaction, actor, name, access)


def add_user_in(project: Project, transaction: Transaction, actor: Actor, name: str, access: Access | None) -> User:
    access = access or (Access.VIEWER if stored.load_users(transaction) else Access.ADMINISTRATOR)
    user = stored.add_user(transaction, name, access, project.clock())
    project.audit(transaction, actor, "user.added", user.ref, f"Added {user.name} as {access.role}.")
    return user


def set_role(project: Project, actor: Actor, name: str, access: Access) -> User:
    require(actor, Access.ADMINISTRATOR, "change a user's role")
    with project.store.write() as transaction:
        user = stored.get_user(transaction, name)
        if user.access is not access:
            _keep_an_administrator(transaction, user)
            stored.change_user(transaction, user, role=access.role)
            project.audit(transaction, actor, "user.changed", user.ref, f"{user.name} is now {access.role}.")
        return stored.get_user(transaction, name)


def remove_user(project: Project, actor: Actor, name: str) -> User:
    """With their tokens, sessions and conversations. All else of theirs is left to administrators."""
    from weirkeep.agents.executions.records import Status
    from weirkeep.agents.executions.stored import find_executions
    from weirkeep.app.agents.saving import end_lapsed
    from weirkeep.app.playbooks.steering import cancel
    from weirkeep.app.retiring import retire_owner
    from weirkeep.app.teams.activity import log_activity

    require(actor, Access.ADMINISTRATOR, "remove a user")
    with project.store.write() as transaction:
        user = stored.get_user(transaction, name)
        _keep_an_administrator(transaction, user)
        stored.delete_user(transaction, user)
        project.audit(transaction, actor, "user.removed", user.ref, f"Removed {user.name}.")
        for team in user.teams:
            log_activity(project, transaction, team, actor, "member.removed", f"{user.name} is no longer a user.")
        former = retire_owner(project, transaction, f"user:{user.name}")
        paused = find_executions(transaction, owner=former, agent=None, status=Status.WAITING.value)
    end_lapsed(project)
    for execution in paused:
        with suppress(ConflictError):
            cancel(project, actor, execution.id)
    return user


def set_grant(project: Project, actor: Actor, name: str, connection_name: str, *, granted: bool) -> User:
    require(actor, Access.ADMINISTRATOR, "grant a connection")
    connection = project.connection(connection_name)
    with project.store.write() as transaction:
        user = stored.get_user(transaction, name)
        if granted != (connection.name in user.grants):
            stored.set_grant(transaction, user, connection.id, granted=granted)
            said = f"{user.name} may {'now' if granted else 'no longer'} read the rows of {connection.name}."
            project.audit(transaction, actor, "user.changed", user.ref, said)
        return stored.get_user(transaction, name)


def create_token(
    project: Project, actor: Actor, name: str, label: str = "", *, days: int | None = None, access: Access | None = None
) -> tuple[str, Token]:
    """Gives the secret, which cannot be had again. A user who does not exist is added, in the role `access`."""
    require_self(actor, name, "create another user's token")
    if len(label) > 200:
        raise InvalidInputError("A token's label has at most 200 characters.", "Shorten it.", field="label")
    if days is not None and not 0 < days <= MOST_TOKEN_DAYS:
        raise InvalidInputError(f"A token lasts from 1 to {MOST_TOKEN_DAYS:,} days.", "Or for ever.", field="days")
    with project.store.write() as transaction:
        if not (user := stored.find_user(transaction, name)):
            require(actor, Access.ADMINISTRATOR, "add a user")
            user = add_user_in(project, transaction, actor, name, access)
        if access not in (None, user.access):
            fix = "A token has its user's role, which `weirkeep user role` changes."
            raise ConflictError(f"{user.name} exists already, as {user.access.role}.", fix, field="role")
        lifetime = timedelta(days=days) if days else None
        secret, credential = issue(transaction, Kind.TOKEN, user.id, one_line(label), project.clock(), lifetime)
        token = Token(credential, user)
        project.audit(transaction, actor, "token.created", user.ref, f"Created {token.id} for {user.name}.")
    return secret, token


def list_tokens(project: Project, actor: Actor) -> list[Token]:
    """One's own, or for an administrator everyone's."""
    require(actor, Access.VIEWER, "list tokens")
    with project.store.read() as transaction:
        owners = {user.id: user for user in stored.load_users(transaction)}
        found = load_credentials(transaction, Kind.TOKEN, project.clock())
    tokens = [Token(credential, owner) for credential in found if (owner := owners.get(credential.user_id or 0))]
    return [token for token in tokens if actor.access is Access.ADMINISTRATOR or token.user.name == actor.name]


def revoke_token(project: Project, actor: Actor, given: str) -> Token:
    number = number_in(given, "tok")
    if not (token := next((each for each in list_tokens(project, actor) if each.credential.number == number), None)):
        raise NotFoundError(f"There is no token tok_{number}.", "`weirkeep token list` shows them.")
    with project.store.write() as transaction:
        withdraw(transaction, Kind.TOKEN, id=number)
        project.audit(transaction, actor, "token.revoked", token.user.ref, f"Revoked {token.id} of {token.user.name}.")
    return token


def actor_for_token(project: Project, token: str) -> Actor | None:
    return found[0].actor if (found := holder_of(project, Kind.TOKEN, token)) else None


def holder_of(project: Project, kind: Kind, secret: str) -> tuple[User, Credential] | None:
    with project.store.read() as transaction:
        if credential := find_credential(transaction, kind, secret, project.clock()):
            return next(((user, credential) for user in stored.load_users(transaction, id=credential.user_id)), None)
    return None


def require_self(actor: Actor, name: str, action: str) -> None:
    if stored.normal_name(name) != actor.name:
        require(actor, Access.ADMINISTRATOR, action)


def _keep_an_administrator(transaction: Transaction, user: User) -> None:
    if [other.id for other in stored.administrators(transaction)] == [user.id]:
        raise ConflictError(f"{user.name} is the only administrator.", "Make someone else one first.", field="role")
