"""A real Dagster, as `weirkeep up` or `dagster dev` starts it, and questions to its UI."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException

import psutil

_ASSETS = """{ assetNodes { assetKey { path } assetMaterializations(limit: 1) { timestamp }
    assetChecksOrError { ... on AssetChecks { checks { name executionForLatestMaterialization { status } } } } } }"""


@dataclass(frozen=True)
class Dagster:
    process: subprocess.Popen
    port: int

    def ask(self, query, **variables):
        """Empty while nothing answers."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            body = json.dumps({"query": query, "variables": variables})
            connection.request("POST", "/graphql", body, {"Content-Type": "application/json"})
            return json.load(connection.getresponse())["data"] or {}
        except (OSError, HTTPException):
            assert self.process.poll() is None, "Dagster has stopped"
            return {}
        finally:
            connection.close()

    def checks(self):
        """Each check's status, by connection, table and name."""
        return {
            (node["assetKey"]["path"][0], node["assetKey"]["path"][-1], check["name"]): (
                check["executionForLatestMaterialization"] or {}
            ).get("status")
            for node in self.ask(_ASSETS).get("assetNodes", [])
            for check in node["assetChecksOrError"].get("checks", [])
        }

    def materialized(self):
        nodes = self.ask(_ASSETS).get("assetNodes", [])
        return {node["assetKey"]["path"][-1] for node in nodes if node["assetMaterializations"]}

    def runs(self):
        answer = self.ask("{ runsOrError { ... on Runs { results { jobName status tags { key value } } } } }")
        return answer.get("runsOrError", {}).get("results", [])

    def playbook_runs(self, job):
        """The tags of those that have ended well, the oldest first."""
        runs = [run for run in reversed(self.runs()) if (run["jobName"], run["status"]) == (job, "SUCCESS")]
        return [{tag["key"]: tag["value"] for tag in run["tags"]} for run in runs]

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@contextmanager
def running(command, port, **options):
    process = subprocess.Popen([*map(str, command)], stdin=subprocess.DEVNULL, start_new_session=True, **options)
    try:
        yield Dagster(process, port)
    finally:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def still_alive(processes):
    def is_alive(process):
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if is_alive(process)]
