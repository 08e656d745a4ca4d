"""Saves a step's records in its owner's workspace."""

from collections.abc import Mapping, Sequence
from datetime import UTC

from weirkeep.agents.outputs.table_options import TableOptions
from weirkeep.agents.outputs.table_writing import Provenance, Written, remember, write_table, written_before
from weirkeep.agents.outputs.workspace_file import bytes_used, writing
from weirkeep.agents.values import Record
from weirkeep.app.actions.context import StepContext
from weirkeep.app.outputs.places import bytes_in_files, require_room, workspace_path
from weirkeep.core.wording import counted
from weirkeep.store.interruptions import outlast


def save_tables(
    step: StepContext,
    key: str,
    tables: Mapping[str, Sequence[Record]],
    options: TableOptions,
    *,
    distinct: bool = False,
) -> list[Written]:
    """All of them and the key commit together, so a second attempt finds either everything or nothing."""
    project, now, provenance = step.project, step.project.clock(), _provenance(step)

    def save() -> list[Written]:
        step.checkpoint()
        with writing(workspace_path(project, step.owner), keep=not step.dry_run) as database:
            if (outcome := written_before(database, key)) is None:
                before = bytes_used(database)
                outcome = [
                    write_table(database, name, records, options, provenance, now, distinct=distinct)
                    for name, records in tables.items()
                ]
                if (after := bytes_used(database)) > before:
                    require_room(project, step.owner, after + bytes_in_files(project, step.owner))
                remember(database, key, outcome, now)
                step.checkpoint()
        return outcome

    outcome = outlast(save)
    for each in outcome:
        step.note(_sentence(each, step.dry_run))
    return outcome


def _provenance(step: StepContext) -> Provenance:
    """Records that were joined from several sources name them all, and the time of the latest."""
    source = ", ".join(dict.fromkeys(origin.source for origin in step.origins)) or step.playbook
    query = "; ".join(dict.fromkeys(origin.query for origin in step.origins if origin.query))
    at = max((origin.at for origin in step.origins), default=None) or step.project.clock()
    return Provenance(source, query.encode(errors="replace").decode(), f"{at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}")


def _sentence(written: Written, is_dry: bool) -> str:
    table = f"the {'new ' if written.is_new else ''}table {written.name}"
    parts = [f"{'Would save' if is_dry else 'Saved'} {counted(written.inserted, 'row')} in {table}"]
    parts += [f"{written.updated:,} renewed"] if written.updated else []
    parts += [f"{counted(written.skipped, 'repeat')} left out"] if written.skipped else []
    return " ".join(["; ".join(parts) + ".", *written.changes])
