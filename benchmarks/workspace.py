"""Times saving records in a workspace, and exporting them, within one process."""

import tempfile
import time
from pathlib import Path
from typing import Any

from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.saving import actions
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.runtime.roles import ActionLevel
from weirkeep.runtime.tools import ToolRegistry

RECORDS = 100_000


def record(number: int) -> dict[str, Any]:
    day = f"2026-{number % 12 + 1:02}-{number % 28 + 1:02}"
    return {"id": number, "name": f"Donor {number % 5000}", "amount": number / 7, "day": day, "tags": ["a", number]}


def main() -> None:
    records = [record(number) for number in range(RECORDS)]
    saving = {"data": records, "table_name": "gifts"}
    cases = [
        ("Save 1 record in a new workspace", "save_to_workspace", {"data": records[:1], "table_name": "one"}),
        ("Save 1 more", "save_to_workspace", {"data": records[:1], "table_name": "one"}),
        (f"Save {RECORDS:,}", "save_to_workspace", saving),
        ("The same again, by their key", "save_to_workspace", {**saving, "deduplication_key": "id"}),
        ("Widen a column of that table", "save_to_workspace", {**saving, "data": [{"id": "x"}]}),
    ]
    for form, count in (("csv", RECORDS), ("xlsx", RECORDS), ("markdown", 10_000), ("pdf", 6000)):
        routing = {"data": records[:count], "destinations": [{"type": "export", "format": form}]}
        cases.append((f"Export {count:,} as {form}", "route_output", routing))
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder), {}) as project:
        project.connections()
        for label, action, arguments in cases:
            started, used = time.perf_counter(), time.process_time()
            tools = ToolRegistry(actions(StepContext(project, COMMAND_LINE, playbook="gifts", key=label)))
            tools.call(action, arguments, ActionLevel.APPLY_LIMITED)
            print(
                f"{label:40}{time.perf_counter() - started:8.3f} s{time.process_time() - used:8.3f} CPU s", flush=True
            )


if __name__ == "__main__":
    main()
