"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import psycopg2

from tests.support.servers import free_port

_numbers = count(1)


def find_programs():
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    return next((Path(path).resolve().parent for path in found if path), None)


@dataclass(frozen=True)
class PostgresServer:
    programs: Path
    folder: Path
    port: int

    def url(self, database, user="postgres"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres"):
        connection = psycopg2.connect(self.url(database), client_encoding="UTF8")
        connection.autocommit = True
        return connection

    def sql(self, text, database="postgres"):
        """Its changes are in the server's counters by the time it returns."""
        with closing(self.connect(database)) as connection, connection.cursor() as cursor:
            cursor.execute(text)
            rows = cursor.fetchall() if cursor.description else None
            if connection.server_version >= 150000:
                cursor.execute("SELECT pg_stat_force_next_flush()")
                cursor.execute("SELECT 1")
            return rows

    def guard_with(self, password):
        """The role stays, since an earlier test may have given it a database."""
        self.sql("DO $$ BEGIN CREATE ROLE guarded LOGIN; EXCEPTION WHEN duplicate_object THEN END $$")
        self.sql(f"ALTER ROLE guarded PASSWORD $password${password}$password$")

    def new_database(self):
        name = f"db{next(_numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return name

    def run(self, program, *arguments):
        command = [self.programs / program, *map(str, arguments)]
        subprocess.run(command, cwd=self.folder, user=_user(), check=True, stdout=subprocess.DEVNULL)


@contextmanager
def running_postgres(programs, *, copy_of=None, options=""):
    """The user `postgres` needs no password and the user `guarded` does. `copy_of` makes it that server's replica."""
    with tempfile.TemporaryDirectory(prefix="weirkeep-pg-") as folder:
        if _user():
            shutil.chown(folder, _user())
        server, data = PostgresServer(programs, Path(folder), free_port()), Path(folder, "data")
        if copy_of:
            source = ("-h", "127.0.0.1", "-p", copy_of.port, "-U", "postgres")
            server.run("pg_basebackup", *source, "-D", data, "-R", "-N", "-c", "fast")
        else:
            server.run("initdb", "-D", data, "-U", "postgres", "-A", "trust", "-N", "-E", "UTF8", "--locale=C")
            rules = data / "pg_hba.conf"
            rules.write_text("host all guarded 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
        options = f"-h 127.0.0.1 -p {server.port} -k {folder} -F -c timezone=UTC -c autovacuum=off {options}"
        server.run("pg_ctl", "-D", data, "-l", data / "log", "-w", "-o", options, "start")
        try:
            yield server
        finally:
            server.run("pg_ctl", "-D", data, "-m", "immediate", "stop")


def _user():
    # PostgreSQL refuses to run as root.
    return "nobody" if os.geteuid() == 0 else None
