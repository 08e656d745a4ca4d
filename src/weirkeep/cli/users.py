"""`user …` and `token …`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import Styled, print_json, print_table, say
from weirkeep.core.actors import Access, RoleName

if TYPE_CHECKING:
    from weirkeep.runtime.access.users import User

user_app = command_group("Who may use the console and the API.")
token_app = command_group("Tokens for the API.")

Who = Annotated[str, typer.Argument(metavar="USER")]
Granted = Annotated[str, typer.Argument(metavar="NAME", help="The connection.")]
NewRole = Annotated[RoleName | None, typer.Option(help="For a new user: viewer, or administrator for the first.")]


@user_app.command("list")
def list_users(as_json: AsJson = False) -> None:
    """Show the users, their roles and their grants."""
    from weirkeep.app import users
    from weirkeep.app.documents.users import user_json

    with open_project() as project:
        found = [user_json(user) for user in users.list_users(project, person())]
    if as_json:
        print_json(found)
    elif found:
        rows = [(u["name"], u["role"], "set" if u["has_password"] else "none", ", ".join(u["grants"])) for u in found]
        print_table(("User", "Role", "Password", "Granted"), rows)
    else:
        say("There is no user yet. `weirkeep user add NAME` prints a sign-in link for the first.")


@user_app.command()
def add(user: Who, role: NewRole = None, as_json: AsJson = False) -> None:
    """Add a user, and print a link with which they sign in and choose a password."""
    from weirkeep.app import users

    with open_project() as project:
        added = users.add_user(project, person(), user, Access.of(role) if role else None)
    say(f"Added {added.name} as {added.access.role}.", err=as_json)
    link(added.name, as_json)


@user_app.command()
def link(user: Who, as_json: AsJson = False) -> None:
    """Print a sign-in link that works once, within a day."""
    from weirkeep.app.links import Links
    from weirkeep.app.sessions import create_link

    with open_project() as project:
        url = Links.of(project).sign_in(create_link(project, person(), user))
    if as_json:
        print_json({"link": url})
    else:
        say("This link works once, within a day: ", Styled(url, "bold"))


@user_app.command()
def password(user: Who, as_json: AsJson = False) -> None:
    """Set a user's password, which is asked for or read from standard input, and end their sessions."""
    from weirkeep.app.sessions import set_password

    if sys.stdin.isatty():
        chosen = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        chosen = sys.stdin.readline().rstrip("\r\n")
    with open_project() as project:
        _confirm(set_password(project, person(), user, chosen), "has a new password", as_json=as_json)


@user_app.command("role")
def set_role(user: Who, role: Annotated[RoleName, typer.Argument(metavar="ROLE")], as_json: AsJson = False) -> None:
    """Make a user a viewer, an editor or an administrator."""
    from weirkeep.app import users

    with open_project() as project:
        _confirm(users.set_role(project, person(), user, Access.of(role)), f"is {role}", as_json=as_json)


@user_app.command()
def grant(
    user: Who,
    name: Granted,
    revoke: Annotated[bool, typer.Option("--revoke", help="Take the grant back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Let a user read a connection's rows."""
    from weirkeep.app import users

    with open_project() as project:
        changed = users.set_grant(project, person(), user, name, granted=not revoke)
    _confirm(changed, f"has {'no' if revoke else 'a'} grant on {name}", as_json=as_json)


@user_app.command()
def remove(user: Who, as_json: AsJson = False) -> None:
    """Remove a user, with their tokens and sessions."""
    from weirkeep.app import users

    with open_project() as project:
        _confirm(users.remove_user(project, person(), user), "is removed", as_json=as_json)


@token_app.command()
def create(
    user: Who,
    role: NewRole = None,
    label: Annotated[str, typer.Option(metavar="TEXT", help="What it is for.")] = "",
    days: Annotated[int | None, typer.Option(metavar="N", help="Let it expire after this many days.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a new token, which acts as its user. The user is added if need be."""
    from weirkeep.app import users
    from weirkeep.app.documents.users import new_token_json

    with open_project() as project:
        access = Access.of(role) if role else None
        secret, token = users.create_token(project, person(), user, label, days=days, access=access)
    if as_json:
        print_json(new_token_json(secret, token))
    else:
        say(f"{token.id} acts as {token.user.name} ({token.user.access.role}). It is shown only now:", err=True)
        say(secret)


@token_app.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """Show the tokens that are valid."""
    from weirkeep.app import users
    from weirkeep.app.documents.users import token_json

    with open_project() as project:
        found = [token_json(token) for token in users.list_tokens(project, person())]
    if as_json:
        print_json(found)
    elif found:
        rows = [
            (t["id"], t["user"], t["created_at"][:10], (t["expires_at"] or "never")[:10], t["label"]) for t in found
        ]
        print_table(("Id", "User", "Created", "Expires", "Label"), rows)
    else:
        say("There is no token. `weirkeep token create USER` makes one.")


@token_app.command()
def revoke(
    token: Annotated[str, typer.Argument(metavar="ID", help="Such as tok_12.")], as_json: AsJson = False
) -> None:
    """Make a token stop working, at once."""
    from weirkeep.app import users
    from weirkeep.app.documents.users import token_json

    with open_project() as project:
        revoked = users.revoke_token(project, person(), token)
    if as_json:
        print_json(token_json(revoked))
    else:
        say(f"Revoked {revoked.id} of {revoked.user.name}.")


def _confirm(user: "User", state: str, *, as_json: bool) -> None:
    from weirkeep.app.documents.users import user_json

    if as_json:
        print_json(user_json(user))
    else:
        say(f"{user.name} {state}.")
