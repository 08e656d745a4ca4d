"""With `logs.format: json`, every line of a log is JSON, whoever printed it."""

import json
import logging
import os
import sys
import threading
import warnings

import pytest

from weirkeep.app.log_relay import last_words, relayed
from weirkeep.cli.output import log_as
from weirkeep.core.log_settings import LogSettings

PRINTED = """\
{"event": "Serving", "logger": "dagster-webserver", "level": "info", "timestamp": "2026-06-10T09:30:00Z"}
\x1b[32m2026-06-10 09:30:01 +0000\x1b[0m - dagster - ERROR - scan - STEP_FAILURE - It failed.

  at redis://:hunter2@cache/0
{"event": "Stopping", "logger": "dagster", "level": "info", "timestamp": "2026-06-10T09:30:02Z"}
Traceback (most recent call last):
  File "x.py", line 1
ValueError: the cause
2026-06-10 09:30:03 +0000 - dagster - INFO - Stopped
"""


@pytest.fixture(autouse=True)
def hooks_restored(monkeypatch):
    for owner, name in ((sys, "excepthook"), (threading, "excepthook"), (warnings, "showwarning")):
        monkeypatch.setattr(owner, name, getattr(owner, name))
    yield
    log_as("text")


def entries(text):
    read = [json.loads(line) for line in text.splitlines()]
    assert all(each.keys() >= {"timestamp", "level", "logger", "event"} for each in read)
    return [(each["level"], each["event"]) for each in read]


@pytest.mark.parametrize("form", ["text", "json"])
def test_what_dagster_prints_reaches_its_file_and_standard_error(form, tmp_path, capsys):
    with relayed(log := tmp_path / "log", LogSettings(format=form, dagster_to_stderr=True)) as output:
        os.write(output, PRINTED.encode())
    assert capsys.readouterr().err == log.read_text()
    assert (last_words(log), "hunter2" in log.read_text()) == ("ValueError: the cause", False)
    if form == "json":
        assert entries(log.read_text()) == [
            ("info", "Serving"),
            ("error", "scan - STEP_FAILURE - It failed.\n\n  at redis://:***@cache/0"),
            ("info", "Stopping"),
            ("error", PRINTED[PRINTED.index("Traceback") : PRINTED.rindex("\n2026")]),
            ("info", "Stopped"),
        ]


def test_a_log_that_cannot_be_written_does_not_hold_dagster_up(tmp_path, capsys):
    with relayed(tmp_path, LogSettings()) as output:
        assert os.write(output, b"\xff" * 3_000_000) == 3_000_000
    assert capsys.readouterr().err == ""


def test_notices_and_errors_are_json_and_the_answer_stays_as_it_is(cli, tmp_path, monkeypatch):
    (tmp_path / "weirkeep.yaml").write_text("logs: {format: json}")
    done = cli("dagster", "workspace")
    assert (done.out.startswith("# "), [level for level, _ in entries(done.err)]) == (True, ["warning"])
    (tmp_path / "weirkeep.yaml").write_text("scna: {}")
    monkeypatch.setenv("WEIRKEEP_LOGS__FORMAT", "json")
    [(level, event)] = entries(cli("status").err)
    assert (level, "Did you mean 'scan'?" in event) == ("error", True)


def test_a_servers_errors_and_warnings_are_json(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    log_as("json")
    thread = threading.Thread(target=int, args=["postgresql://me:hunter2@db/shop"])
    thread.start()
    thread.join()
    warnings.showwarning("Two\nlines.", UserWarning, "x.py", 1)
    logged = capsys.readouterr().err
    assert entries(logged) == [("error", "Unexpected ValueError."), ("warning", "Two\nlines.")]
    assert "me:***@db" in json.loads(logged.splitlines()[0])["exception"]
