"""Where things are in the console and in Dagster's UI, for links between the two and from alerts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, Self
from urllib.parse import quote, urlencode

from weirkeep.app.asset_keys import key_mapping
from weirkeep.app.project import Project
from weirkeep.core.dagster_keys import PIPELINE_PREFIX, job_names, key_path
from weirkeep.core.refs import Ref, RefKind
from weirkeep.store.database import Transaction
from weirkeep.store.statements import upsert
from weirkeep.store.tables import addresses

Service = Literal["console", "dagster"]


def record_address(project: Project, service: Service, url: str | None) -> None:
    with project.store.write() as transaction:
        upsert(transaction, addresses, [{"service": service, "url": url}])


def console_path(ref: Ref) -> str | None:
    first = quote(ref.path[0], safe="")
    match ref.kind:
        case RefKind.TABLE | RefKind.COLUMN:
            # In the query, because a table's name may hold a slash or be "..".
            return f"/connections/{first}/table?{urlencode({'name': str(ref.table_name)})}"
        case RefKind.CONNECTION | RefKind.SCHEMA:
            return f"/connections/{first}"
        case RefKind.INCIDENT:
            return f"/incidents/{first}"
        case RefKind.PROPOSAL:
            return f"/inbox/{first}"
        case RefKind.CONNECTOR:
            return f"/connectors/{first}"
        case RefKind.PLAYBOOK:
            return f"/playbooks/{first}"
        case RefKind.EXECUTION:
            return f"/executions/{first}"
        case RefKind.ENTITY | RefKind.CLUSTER:
            return f"/graph/entities/{first}"
        case RefKind.MEASURE:
            return f"/semantic/measure?{urlencode({'name': ref.path[-1]})}"
    return None


@dataclass(frozen=True)
class Links:
    """The addresses in the settings, else those at which the two were last started."""

    console: str | None
    dagster: str | None
    asset_key: Callable[[Ref], list[str]] = field(default=key_path, compare=False)
    pipeline_prefix: str = ""

    @classmethod
    def read(cls, project: Project, transaction: Transaction) -> Self:
        started, settings = (
            {row.service: row.url for row in transaction.execute(addresses.select())},
            project.settings.console,
        )
        dagster = settings.dagster_url or project.settings.dagster.url or started.get("dagster")
        prefix = f"{PIPELINE_PREFIX}/" if project.settings.dagster.url else ""
        return cls(settings.url or started.get("console"), dagster, lambda ref: key_mapping(project).key(ref), prefix)

    @classmethod
    def of(cls, project: Project) -> Self:
        with project.store.read() as transaction:
            return cls.read(project, transaction)

    def page(self, ref: Ref) -> str | None:
        return self.console + path if self.console and (path := console_path(ref)) else None

    def sign_in(self, secret: str) -> str:
        """The secret is in the fragment, which no server, proxy or link preview gets to see."""
        return f"{self.console or 'http://127.0.0.1:8000'}/sign-in/link#{secret}"

    def asset(self, name: str, partition: str | None = None) -> str | None:
        """One of the pipeline's."""
        query = f"?{urlencode({'view': 'partitions', 'partition': partition})}" if partition else ""
        return self.dagster and f"{self.dagster}/assets/{self.pipeline_prefix}{name}{query}"

    def table_asset(self, ref: Ref) -> str | None:
        return self.dagster and f"{self.dagster}/assets/{'/'.join(self.asset_key(ref))}"

    def job(self, playbook: str, among: Iterable[str] = ()) -> str | None:
        """`among` are the other playbooks that have a job, since two may want one name."""
        return self.dagster and f"{self.dagster}/locations/playbooks/jobs/{job_names({playbook, *among})[playbook]}"

    def run(self, run_id: str | None) -> str | None:
        return self.dagster and run_id and f"{self.dagster}/runs/{run_id}"
