"""Each sensor's processor time in a warm process, as JSON: `python -m benchmarks.ticks PROJECT`."""

import json
import sys
import time
from statistics import median

import dagster as dg

from assets.partitions import BY_CONNECTION
from platform_defs.definitions import build_definitions
from platform_defs.shortcuts import spare_repeated_work
from resources.project import ProjectResource


def main(project: ProjectResource) -> None:
    spare_repeated_work()
    repository = build_definitions(project).get_repository_def()
    with dg.instance_for_test({"telemetry": {"enabled": False}}) as instance, project.open() as opened:
        instance.add_dynamic_partitions(str(BY_CONNECTION.name), [each.name for each in opened.connections()])

        def tick(sensor: dg.SensorDefinition) -> float:
            started, given = time.process_time(), {"repository_def": repository, "resources": {"project": project}}
            with dg.build_sensor_context(instance_ref=instance.get_ref(), **given) as context:
                sensor.evaluate_tick(context)
            return time.process_time() - started

        print(json.dumps({sensor.name: median(tick(sensor) for _ in range(3)) for sensor in repository.sensor_defs}))


if __name__ == "__main__":
    main(ProjectResource(folder=sys.argv[1]))
