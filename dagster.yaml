# `weirkeep up` copies this into the project's Dagster home. `dagster dev` reads it here unless DAGSTER_HOME is set.
telemetry:
  enabled: false
nux:
  enabled: false

run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    dequeue_interval_seconds: 1
    max_concurrent_runs: 4
    # However long playbooks take, scans and alerts have a place.
    tag_concurrency_limits:
      - {key: weirkeep/playbook, limit: 3}

# A monitor's sensor waits for its source, and the others must not wait with it.
sensors:
  use_threads: true
  num_workers: 8

# A tick that fails, as while the state is away, would otherwise never come again.
scheduler:
  module: dagster.core.scheduler
  class: DagsterDaemonScheduler
  config:
    max_tick_retries: 5

# A run that hangs would otherwise hold its place in the queue for ever.
run_monitoring:
  enabled: true
  poll_interval_seconds: 10
  max_runtime_seconds: 14400

retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days:
      skipped: 1
      failure: 14
      success: 14
