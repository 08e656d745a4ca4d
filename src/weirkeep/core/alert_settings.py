"""The entries of `alerts` in `weirkeep.yaml`, and `heartbeat`. `docs/alerts.md` describes them."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from weirkeep.core.declarations import Names
from weirkeep.core.hashing import hash_of_text
from weirkeep.core.records import Severity
from weirkeep.core.sections import Section

Kind = Literal["webhook", "slack", "teams", "email", "pagerduty"]
KINDS: tuple[Kind, ...] = get_args(Kind)
VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
CREDENTIALS = re.compile(r"(?<=://)[^/?]*@")


def _address(starts: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if "${" in VARIABLE.sub("", text):
            raise ValueError("write a variable as ${NAME}, with letters, digits and underscores")
        if re.search(r"\s", text) or not (VARIABLE.match(text) or re.match(starts, text, re.IGNORECASE)):
            raise ValueError(f"give {example}, or ${{NAME}} for an environment variable that holds it")
        return text

    return AfterValidator(check)


WebUrl = Annotated[str, _address(r"https?://[^/]", "a URL that starts with http:// or https://")]


class Destination(Section):
    # An address may hold a secret, so none is part of the repr.
    webhook: WebUrl | None = Field(None, repr=False)
    slack: Annotated[str, _address("(https|slack)://", "an incoming webhook's URL")] | None = Field(None, repr=False)
    teams: Annotated[str, _address("(https|workflows?)://", "a workflow's URL")] | None = Field(None, repr=False)
    email: Annotated[str, _address("mailtos?://", "a mailtos:// URL")] | None = Field(None, repr=False)
    pagerduty: Annotated[str, _address(r"\w+$", "an integration key")] | None = Field(None, repr=False)

    name: str | None = Field(None, pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,59}$")
    secret_env: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    region: Literal["us", "eu"] | None = None
    timeout_seconds: float = Field(10, gt=0, le=120)

    min_severity: Severity = Severity.LOW
    tables: Names = ()
    connections: Names = ()
    owners: Names = ()
    notifications: bool | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError(f"give exactly one of {', '.join(KINDS)}")
        if self.secret_env and not self.webhook:
            raise ValueError("'secret_env' is for webhooks only")
        if self.secret_env and self.secret_env.startswith("whsec_"):
            raise ValueError("'secret_env' takes the name of an environment variable, not the secret itself")
        if self.region and not self.pagerduty:
            raise ValueError("'region' is for PagerDuty only")
        return self

    @property
    def kind(self) -> Kind:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def takes_notifications(self) -> bool:
        """Unless it says, only one that gets everything and wakes nobody."""
        is_narrow = self.tables or self.connections or self.owners or self.min_severity is not Severity.LOW
        return not (is_narrow or self.pagerduty) if self.notifications is None else self.notifications

    @property
    def address(self) -> str:
        """As written, with its variables unexpanded."""
        return str(getattr(self, self.kind))

    @property
    def key(self) -> str:
        """What it is stored and shown as. Passwords stay out of the digest, where they could be guessed at."""
        return self.name or f"{self.kind}-{hash_of_text(CREDENTIALS.sub('', self.address), 6)}"


def _distinct(destinations: tuple[Destination, ...]) -> tuple[Destination, ...]:
    """Entries with one key are routes to one receiver, so they must agree on how to reach it."""
    ways: dict[str, object] = {}
    for each in destinations:
        way = each.kind, each.address, each.secret_env, each.region
        if ways.setdefault(each.key, way) != way:
            raise ValueError(f"two different destinations are called '{each.key}', so give each a 'name' of its own")
    return destinations


Destinations = Annotated[tuple[Destination, ...], AfterValidator(_distinct)]
