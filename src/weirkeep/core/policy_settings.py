"""The section of `weirkeep.yaml` that says what agents may do. `docs/incidents.md` describes it."""

import re
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from weirkeep.core.declarations import Names
from weirkeep.core.sections import Section

AgentName = Literal["correlation", "diagnosis", "assessment", "health", "recovery"]
ProposalKind = Literal[
    "accept_baseline", "relax_sla", "enroll_table", "retire_table", "endpoint_override", "field_mapping_override"
]
Days = Annotated[int, Field(gt=0, le=3660)]


def _domain(entry: str) -> str:
    if not re.fullmatch(r"\w[\w-]*(\.\w[\w-]*)*", entry := entry.lower().removeprefix("*."), re.ASCII):
        raise ValueError("give a domain such as supplier.example, with no scheme, port or path")
    return entry


class AutoApply(Section):
    kind: ProposalKind
    min_confidence: float = Field(ge=0, le=1)
    connection: str | None = None
    tables: Names = ("*",)
    connectors: Names = ("*",)


class PolicySettings(Section):
    agents: tuple[AgentName, ...] = get_args(AgentName)
    auto_apply: tuple[AutoApply, ...] = ()
    # The playbooks whose `approval_policy: auto_approve` is honoured.
    auto_approve_playbooks: Names = ("*",)
    proposals_expire_days: Days = 14
    # Where a connector may be moved to, besides its own host. Each includes its subdomains.
    trusted_domains: tuple[Annotated[str, AfterValidator(_domain)], ...] = ()
