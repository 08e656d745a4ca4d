"""A throwaway server that speaks Neo4j's protocol and Cypher: ArcadeDB, on loopback only."""

import subprocess
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from tests.support.servers import eventually, free_port, missing

USER, PASSWORD = "root", "only-for-tests"


@contextmanager
def running_bolt(folder):
    """Gives its port."""
    package = Path((find_spec("arcadedb_embedded") or missing("ArcadeDB is not installed")).origin).parent
    settings = {
        "server.rootPath": folder,
        "server.rootPassword": PASSWORD,
        "server.defaultDatabases": "neo4j[root]",
        "server.plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
        "server.httpIncomingHost": "127.0.0.1",
        "server.httpIncomingPort": free_port(),
        "bolt.host": "127.0.0.1",
        "bolt.port": (port := free_port()),
        "bolt.defaultDatabase": "neo4j",
        "support.autoRegister": "false",
        "serverMetrics": "false",
    }
    quick = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
    options = [*quick, *(f"-Darcadedb.{name}={value}" for name, value in settings.items())]
    command = [package / "jre/bin/java", *options, "-cp", f"{package}/jars/*", "com.arcadedb.server.ArcadeDBServer"]
    with (log := folder / "log.txt").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        eventually(lambda: process.poll() is not None or "Server started" in log.read_text(), 120, "ArcadeDB")
        assert process.poll() is None, log.read_text()
        yield port
    finally:
        process.kill()
        process.wait()
