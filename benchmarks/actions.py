"""Processor time of transforms, analyses and the detector on 100,000 records: `python -m benchmarks.actions`."""

import random
import tempfile
import time
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path

from weirkeep.agents.detectors.records import Memory, Watch, poll
from weirkeep.app.actions.catalog import action_named
from weirkeep.app.actions.context import StepContext
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE

COUNT, START = 100_000, datetime(2024, 1, 1, tzinfo=UTC)


def main() -> None:
    chance = random.Random(0)
    gifts = [
        {
            "id": number,
            "donor": f"donor {chance.randrange(5000)}",
            "amount": round(chance.lognormvariate(5, 1), 2),
            "at": (START + timedelta(minutes=chance.randrange(10**6))).isoformat(),
        }
        for number in range(COUNT)
    ]
    operations = [
        {"type": "filter", "field": "at", "operator": "gte", "value": "2025-01-01"},
        {"type": "sort", "field": "amount"},
        {"type": "derive", "field": "double", "expression": "amount * 2"},
        {"type": "dedupe"},
        {"type": "group", "by": "donor", "aggregates": [{"function": "sum", "field": "amount"}]},
        {"type": "join", "on": "id", "with": gifts},
    ]
    cases = [(each["type"], "transform_data", {"operations": [each]}) for each in operations] + [
        ("statistics by donor", "analyze_statistics", {"group_by": "donor"}),
        ("anomalies by donor", "detect_anomalies", {"field": "amount", "group_by": "donor"}),
        ("k-means, choosing k", "cluster_records", {"fields": ["amount", "at"]}),
        ("seasonality", "analyze_seasonality", {"time_field": "at"}),
    ]
    import_module("pandas")
    with tempfile.TemporaryDirectory() as folder:
        step = StepContext(Project(Path(folder)), COMMAND_LINE)
        for label, action, inputs in cases:
            tool, started = action_named(step, action), time.process_time()
            tool.run(tool.takes.model_validate({"data": gifts, **inputs}))
            print(f"{label:24}{time.process_time() - started:6.2f} s")
    started = time.process_time()
    found = poll(Watch("id", "at"), Memory(), gifts, cut_short=False, now=datetime.now(UTC))
    print(
        f"{'first poll':24}{time.process_time() - started:6.2f} s, state {len(found.memory.model_dump_json()):,} bytes"
    )


if __name__ == "__main__":
    main()
