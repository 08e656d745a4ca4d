"""Where each owner's things are kept, and how much room they have."""

from pathlib import Path

import sqlalchemy as sa

from weirkeep.agents.outputs.workspace_file import bytes_used, reading
from weirkeep.app.project import Project
from weirkeep.core.errors import ConflictError
from weirkeep.core.owners import folder_name
from weirkeep.store.tables.outputs import output_files
from weirkeep.warehouse.address import Address

WORKSPACE = "workspace.sqlite"


def home_of(project: Project, owner: str) -> Path:
    return project.storage_folder / folder_name(owner)


def workspace_path(project: Project, owner: str) -> Path:
    return home_of(project, owner) / WORKSPACE


def workspace_address(project: Project, owner: str) -> Address:
    return Address.parse(f"sqlite:///{workspace_path(project, owner)}")


def all_workspaces(project: Project) -> list[Path]:
    return sorted(project.storage_folder.glob(f"*/{WORKSPACE}"))


def bytes_in_files(project: Project, owner: str) -> int:
    with project.store.read() as transaction:
        return int(transaction.scalar(sa.select(sa.func.sum(output_files.c.size)).filter_by(owner=owner)) or 0)


def bytes_in_all(project: Project, owner: str) -> int:
    with reading(workspace_path(project, owner)) as database:
        return bytes_used(database) + bytes_in_files(project, owner)


def quota_bytes(project: Project) -> int:
    return int(project.settings.workspace.quota_megabytes * 1e6)


def require_room(project: Project, owner: str, total: int) -> None:
    if total > quota_bytes(project):
        raise ConflictError(
            f"That would bring {owner} to {total / 1e6:,.2f} MB, and the quota is {quota_bytes(project) / 1e6:,g} MB.",
            "Remove tables, documents or downloads, or raise workspace.quota_megabytes. Nothing was written.",
        )
