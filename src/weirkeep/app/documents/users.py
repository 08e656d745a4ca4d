"""Users and tokens as JSON."""

from typing_extensions import TypedDict

from weirkeep.app.documents.parts import any_time_json, time_json
from weirkeep.app.users import Token
from weirkeep.core.actors import RoleName
from weirkeep.runtime.access.users import User


class UserJson(TypedDict):
    name: str
    role: RoleName
    grants: list[str]
    has_password: bool
    created_at: str


def user_json(user: User) -> UserJson:
    return {
        "name": user.name,
        "role": user.access.role,
        "grants": sorted(user.grants),
        "has_password": user.password_hash is not None,
        "created_at": time_json(user.created_at),
    }


class TokenJson(TypedDict):
    id: str
    user: str
    role: RoleName
    label: str
    created_at: str
    expires_at: str | None


class NewTokenJson(TokenJson):
    token: str


def token_json(token: Token) -> TokenJson:
    return {
        "id": token.id,
        "user": token.user.name,
        "role": token.user.access.role,
        "label": token.credential.label,
        "created_at": time_json(token.credential.created_at),
        "expires_at": any_time_json(token.credential.expires_at),
    }


def new_token_json(secret: str, token: Token) -> NewTokenJson:
    return {"token": secret, **token_json(token)}
