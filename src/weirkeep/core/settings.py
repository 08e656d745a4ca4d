"""Every setting of `weirkeep.yaml`, with its default. `docs/settings.md` describes them."""

from pydantic import Field

from weirkeep.core.alert_settings import Destinations, WebUrl
from weirkeep.core.console_settings import ConsoleSettings
from weirkeep.core.dagster_settings import DagsterSettings
from weirkeep.core.declarations import Declaration
from weirkeep.core.entity_settings import EntitySettings
from weirkeep.core.graph_settings import GraphSettings
from weirkeep.core.incident_settings import IncidentSettings, MaintenanceWindow, Ownership
from weirkeep.core.lineage_settings import LineageSettings
from weirkeep.core.log_settings import LogSettings
from weirkeep.core.network_settings import NetworkSettings
from weirkeep.core.policy_settings import PolicySettings
from weirkeep.core.retention_settings import RetentionSettings
from weirkeep.core.sections import Minutes, Seconds, Section
from weirkeep.core.semantic_settings import SemanticSettings
from weirkeep.core.workspace_settings import WorkspaceSettings


class ModelSettings(Section):
    """Any OpenAI-compatible endpoint. Without a `name`, no model is used."""

    name: str | None = None
    base_url: str = Field("https://api.openai.com/v1", pattern=r"^https?://\S+$")
    api_key_env: str = Field("OPENAI_API_KEY", pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    timeout_seconds: Seconds = 60
    retries: int = Field(2, ge=0, le=10)
    token_budget: int = Field(500_000, gt=0)
    max_input_characters: int = Field(100_000, ge=2000)
    max_images: int = Field(8, ge=1, le=500)


class ScanSettings(Section):
    every_minutes: Minutes = 60
    connections: int = Field(4, ge=1, le=32)
    statement_timeout_seconds: Seconds = 120
    lock_timeout_seconds: Seconds = 2
    wait_seconds: Seconds = 1800
    full_read_hours: float = Field(24, ge=0, le=24 * 366)
    large_table_rows: int = Field(10_000_000, gt=0)


class WorkerSettings(Section):
    """These count only with WEIRKEEP_REDIS_URL."""

    warehouse_connections: int = Field(8, ge=1, le=256)
    tables_per_part: int = Field(500, ge=1)


class DiscoverySettings(Section):
    daily_at_hour: int = Field(5, ge=0, le=23)


class Settings(Section):
    model: ModelSettings = Field(default_factory=ModelSettings)
    scan: ScanSettings = Field(default_factory=ScanSettings)
    workers: WorkerSettings = Field(default_factory=WorkerSettings)
    discovery: DiscoverySettings = Field(default_factory=DiscoverySettings)
    lineage: LineageSettings = Field(default_factory=LineageSettings)
    checks: tuple[Declaration, ...] = ()
    alerts: Destinations = ()
    heartbeat: WebUrl | None = Field(None, repr=False)
    policy: PolicySettings = Field(default_factory=PolicySettings)
    incidents: IncidentSettings = Field(default_factory=IncidentSettings)
    maintenance: tuple[MaintenanceWindow, ...] = ()
    owners: tuple[Ownership, ...] = ()
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    semantic: SemanticSettings = Field(default_factory=SemanticSettings)
    entities: EntitySettings = Field(default_factory=EntitySettings)
    graph: GraphSettings = Field(default_factory=GraphSettings)
    console: ConsoleSettings = Field(default_factory=ConsoleSettings)
    dagster: DagsterSettings = Field(default_factory=DagsterSettings)
    logs: LogSettings = Field(default_factory=LogSettings)
    workspace: WorkspaceSettings = Field(default_factory=WorkspaceSettings)
    retention: RetentionSettings = Field(default_factory=RetentionSettings)
