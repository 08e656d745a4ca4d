"""The tags of a playbook's run. They say why it runs, and never for whom or with whose approval."""

PLAYBOOK = "weirkeep/playbook"
EXECUTION = "weirkeep/execution"
# The execution's own, since a run that ends at a gate is a success to Dagster.
STATUS = "weirkeep/status"
# The status of a schedule's run until it has its execution.
DUE = "due"
TICK = "weirkeep/tick"
INCIDENT = "weirkeep/incident"
# What the sensor of executions wants of the run: RESUME or SHOW.
PURPOSE = "weirkeep/purpose"
RESUME, SHOW = "resume", "show"
SENSOR, SCHEDULE, RUN_KEY = "dagster/sensor_name", "dagster/schedule_name", "dagster/run_key"
# On an op, whose own name may have had to differ.
STEP = "weirkeep/step"
