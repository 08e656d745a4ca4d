"""What needs Celery's and Dagster's code, and no server."""

import json
from types import SimpleNamespace

from celery.apps import worker as celery_worker

from platform_defs.cluster import worker
from platform_defs.cluster.launcher import WorkerLauncher
from platform_defs.retention import apply_retention


def test_celerys_words_on_stopping_are_json_too(monkeypatch, capfd):
    monkeypatch.setattr(celery_worker, "safe_say", celery_worker.safe_say)
    monkeypatch.setattr(worker, "format_logs", lambda **_: None)
    worker._format_logs(as_json=True)
    monkeypatch.setattr(celery_worker, "install_worker_term_hard_handler", lambda *_, **__: None)
    celery_worker.on_SIGINT(None)
    out, err = capfd.readouterr()
    assert (out, "Ctrl+C" in json.loads(err)["event"]) == ("", True)


def test_retention_runs_with_the_settings_of_up():
    launched, context = [], SimpleNamespace(dagster_run=SimpleNamespace(job_name=apply_retention.name))
    WorkerLauncher.launch_run(SimpleNamespace(_local=SimpleNamespace(launch_run=launched.append)), context)
    assert launched == [context]
