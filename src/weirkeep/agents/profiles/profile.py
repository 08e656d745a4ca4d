"""An agent as people write it. The descriptions label the composer's forms."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from weirkeep.agents.outputs.destinations import Format
from weirkeep.agents.playbooks.written import Playbook
from weirkeep.connectors.definition.connection import RateLimit
from weirkeep.connectors.definition.values import HeaderName, HeaderValue, Id, Name, Url
from weirkeep.core.sections import Seconds, Section
from weirkeep.core.validators import UNSTORABLE

HANDLE = r"[a-z0-9]+(?:-[a-z0-9]+)*"
SECRET_KEY = re.compile(r"api[-_]?key|authorization|cookie|credential|password|secret|(^|[-_])(token|key)$", re.I)


def _handle(text: str) -> str:
    if len(text := text.removeprefix("@")) > 48 or not re.fullmatch(HANDLE, text):
        raise ValueError("use up to 48 small letters, digits and hyphens, such as gift-counter")
    return text


def _prose(text: str) -> str:
    if UNSTORABLE.search(text):
        raise ValueError("it holds a character that cannot be stored")
    return text


def _without_secrets(given: Any) -> Any:
    if isinstance(given, dict) and any(SECRET_KEY.search(str(key)) for key in given):
        raise ValueError("a secret does not belong in a profile; store it with `weirkeep agent credential`")
    return given


def _plain_address(url: str) -> str:
    _without_secrets(dict(parse_qsl(urlsplit(url).query)))
    return url


def _alone_as(key: str) -> BeforeValidator:
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str) else given)


Handle = Annotated[str, AfterValidator(_handle)]
Prose = Annotated[str, AfterValidator(_prose)]
_NoSecrets = BeforeValidator(_without_secrets)


class Overrides(Section):
    base_url: Annotated[Url, AfterValidator(_plain_address)] | None = Field(
        None, description="Another address. A credential has to be entered for it anew."
    )
    headers: Annotated[dict[HeaderName, HeaderValue], _NoSecrets] = Field(
        default_factory=dict, description="More headers. With any, the agent needs a credential of its own."
    )
    user_agent: HeaderValue | None = Field(None, description="What it calls itself in requests.")
    timeout_seconds: Seconds | None = Field(None, description="How long a request may take.")
    retries: int | None = Field(None, ge=0, le=10, description="How often a request is tried again.")


class Permissions(Section):
    allowed_endpoints: tuple[Id, ...] | None = Field(None, description="The endpoints that it may call; all if unset.")
    rate_limit: RateLimit = Field(default_factory=RateLimit, description="Its own limits, within the connector's.")


class DataSource(Section):
    connector_id: Id = Field(description="The connector.")
    config_overrides: Annotated[Overrides, _NoSecrets] = Field(
        default_factory=Overrides, description="What differs from the connector's own settings."
    )
    permissions: Permissions = Field(default_factory=Permissions, description="What it may ask of the source.")


class SkillBinding(Section):
    skill_id: Id = Field(description="A playbook of the agent, of its owner or of the project, or a built-in one.")
    priority: int = Field(0, ge=-1000, le=1000, description="Of the skills that fit a request, the highest is run.")
    parameters: dict[str, Any] = Field(default_factory=dict, description="Defaults for its inputs.")


class KnowledgeConfig(Section):
    read_collections: tuple[Name, ...] = Field(
        (), description="Folders of the owner's documents to search, or project:FOLDER. All the owner's if empty."
    )
    write_collection: Name | None = Field(None, description="The folder of documents in which results are kept.")
    graph_namespaces: tuple[Name, ...] = Field(
        (), description="Those that it reads: project, user:NAME or team:NAME. The owner's own if empty."
    )
    auto_enrich: bool = Field(False, description="Add what it fetches to the knowledge graph.")
    entity_resolution: bool = Field(True, description="Match the names that it adds with those already known.")


class OutputConfig(Section):
    destinations: tuple[Annotated[dict[str, Any], _alone_as("type")], ...] = Field(
        (), max_length=40, description="Where every skill's result goes, besides where its playbook sends it."
    )
    default_format: Format | None = Field(None, description="For files that name none.")
    auto_save: bool = Field(True, description="If off, a person is asked before these are written.")


class TeamPermissions(Section):
    """What is left out follows the agent's own setting."""

    team_file_access: bool | None = Field(None, description="It may search and read this team's folders.")
    team_post_access: bool | None = Field(None, description="It may read and write this team's threads.")
    full_journal_visibility: bool | None = Field(None, description="This team sees every journal entry.")


class TeamConfig(Section):
    shared_with_teams: tuple[Name, ...] = Field((), description="The teams whose members may use it.")
    team_file_access: bool = Field(False, description="It may search and read the teams' folders.")
    team_post_access: bool = Field(False, description="It may read and write the teams' threads.")
    full_journal_visibility: bool = Field(False, description="Members also see the entries of each other's requests.")
    team_permissions: dict[Name, TeamPermissions] = Field(default_factory=dict, description="Exceptions, by team.")

    def teams_with(self, permission: str) -> list[str]:
        def has(team: str) -> bool:
            own = getattr(self.team_permissions.get(team), permission, None)
            return bool(getattr(self, permission) if own is None else own)

        return list(filter(has, self.shared_with_teams))


class JournalConfig(Section):
    auto_journal: bool = Field(True, description="Write an entry for every execution.")
    journal_detail_level: Literal["summary", "detailed", "verbose"] = Field(
        "summary", description="How much an entry says."
    )
    journal_retention_days: int = Field(90, ge=1, le=36_500, description="How long entries are kept.")


class Profile(Section):
    """Its playbooks are held as they were written: `check_playbook` reads them."""

    handle: Handle = Field(description="What follows the @ in a mention.")
    name: Prose = Field("", max_length=100, description="What people see. The handle, if left out.")
    description: Prose = Field("", max_length=2000, description="What it is for.")
    icon: Prose = Field("", max_length=16, description="An emoji, or a letter or two.")
    is_active: bool = Field(True, description="Off once it is archived: it then runs for nobody.")
    triggers: tuple[Name, ...] = Field((), max_length=50, description="Phrases that call it without a mention.")
    data_sources: tuple[Annotated[DataSource, _alone_as("connector_id")], ...] = Field(
        (), max_length=200, description="The connectors that it may call."
    )
    tool_packs: tuple[Id, ...] = Field((), description="The packs of built-in tools, or single ones, that it may use.")
    playbook: Id | dict[str, Any] | None = Field(None, description="What a mention runs: a skill's id, or a playbook.")
    playbooks: tuple[dict[str, Any], ...] = Field((), max_length=20, description="Further playbooks of its own.")
    skills: tuple[Annotated[SkillBinding, _alone_as("skill_id")], ...] = Field(
        (), max_length=50, description="The playbooks that it can be asked to run."
    )
    knowledge_config: KnowledgeConfig = Field(default_factory=KnowledgeConfig, description="What it reads and learns.")
    output_config: OutputConfig = Field(default_factory=OutputConfig, description="Where its results go.")
    system_prompt_additions: Prose = Field("", max_length=20_000, description="Told to the model in every step.")
    model_preference: Name | None = Field(None, description="A model of the project's provider, in place of its own.")
    max_research_rounds: int | None = Field(None, ge=1, le=25, description="The most rounds of a research step.")
    team_config: TeamConfig = Field(default_factory=TeamConfig, description="Who else may use it.")
    journal_config: JournalConfig = Field(default_factory=JournalConfig, description="What it notes of its work.")

    @property
    def title(self) -> str:
        return self.name or self.handle

    def source(self, connector: str) -> DataSource | None:
        return next((each for each in self.data_sources if each.connector_id == connector), None)


class WrittenProfile(Profile):
    """The whole document's shape, for reading YAML and for editors."""

    playbook: Id | Playbook | None = Field(None, description=Profile.model_fields["playbook"].description)  # type: ignore[assignment]
    playbooks: tuple[Playbook, ...] = Field((), description=Profile.model_fields["playbooks"].description)  # type: ignore[assignment]
