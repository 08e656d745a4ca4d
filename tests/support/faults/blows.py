"""The faults of a real cluster. Each strikes, and then does what a supervisor would."""

import signal
import time
from contextlib import closing, suppress
from functools import partial

import psutil

from tests.support.cluster import WORKERS
from tests.support.servers import eventually
from weirkeep.store.leases import LIFETIME

RUN_KILLED, WORKER_KILLED, WORKER_PAUSED = "a run's process is killed", "a worker is killed", "a worker is paused"
UP_KILLED, DAEMON_KILLED = "console and daemon are killed", "the daemon alone is killed"
POSTGRES_CRASHES, REDIS_KILLED = "PostgreSQL crashes", "Redis is killed"
CODE_SERVERS_KILLED = "Dagster's code servers are killed"
POSTGRES_STAYS_AWAY = "PostgreSQL is away for over a minute"
WAREHOUSE_DROPS = "warehouse connections drop"


class Blows:
    def __init__(self, cluster, warehouse, seconds_down):
        self.cluster, self.warehouse, self.seconds_down = cluster, warehouse, seconds_down

    def strike(self, kind, execution):
        """Returns once it has struck, with the function that heals it."""
        return _BLOWS[kind](self, execution)

    def _holder(self, execution):
        """The worker and its process that are at work on it."""
        cluster = self.cluster
        [(holder,)] = cluster.postgres.sql(f"SELECT holder FROM leases WHERE name = '{execution}'", cluster.database)
        [found] = [(name, own) for name in WORKERS for own in cluster.family(name) if holder.endswith(f" {own.pid}")]
        return found

    def _kill(self, name):
        self.cluster.kill(name)
        return lambda: self.cluster.start(name)

    def kill_run(self, execution):
        self._holder(execution)[1].kill()
        return lambda: None

    def kill_worker(self, execution):
        return self._kill(self._holder(execution)[0])

    def pause_worker(self, execution):
        """Until another has finished its work, which it can do only once the lease has run out."""
        cluster = self.cluster
        _signal(family := cluster.family(self._holder(execution)[0]), signal.SIGSTOP)

        def resume():
            over = f"SELECT 1 FROM executions WHERE 'exec_' || id = '{execution}' AND ended_at IS NOT NULL"
            try:
                eventually(lambda: cluster.postgres.sql(over, cluster.database), 300, "another worker to take over")
            finally:
                _signal(family, signal.SIGCONT)

        return resume

    def kill_up(self, _):
        return self._kill("up")

    def kill_daemon(self, _):
        [daemon] = [each for each in self.cluster.family("up") if "dagster._daemon" in _command_of(each)]
        daemon.kill()

        def restart():
            assert self.cluster.processes["up"].wait(120) != 0
            assert "dagster-daemon process shut down" in " ".join(self.cluster.log("up").split())
            self.cluster.start("up")

        return restart

    def kill_code_servers(self, _):
        servers = [each for each in self.cluster.family("up") if _command_of(each)[2:5] == ["dagster", "api", "grpc"]]
        assert servers
        _signal(servers, signal.SIGKILL)
        return lambda: None

    def crash_postgres(self, _, seconds=None):
        server, data = self.cluster.postgres, self.cluster.postgres.folder / "data"
        # The program and its data folder come first.
        options = (data / "postmaster.opts").read_text().strip().split(" ", 3)[3]
        server.run("pg_ctl", "-D", data, "-m", "immediate", "stop")

        def restart():
            time.sleep(seconds or self.seconds_down)
            server.run("pg_ctl", "-D", data, "-l", data / "log", "-w", "-o", options, "start")

        return restart

    def kill_redis(self, _):
        restart = self._kill("redis")
        return lambda: (time.sleep(self.seconds_down), restart())

    def drop_warehouse(self, _):
        """Those of the next scan, as soon as they appear."""
        server, name = self.cluster.postgres, self.warehouse.url.rpartition("/")[2]
        dropping = f"""SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                       WHERE datname = '{name}' AND application_name = 'weirkeep'"""

        def drop():
            deadline = time.monotonic() + 150
            with closing(server.connect()) as own, own.cursor() as cursor:
                while cursor.execute(dropping) or not cursor.fetchall():
                    assert time.monotonic() < deadline, "no scan came"
                    time.sleep(0.01)

        return drop


_BLOWS = {
    RUN_KILLED: Blows.kill_run,
    WORKER_KILLED: Blows.kill_worker,
    WORKER_PAUSED: Blows.pause_worker,
    UP_KILLED: Blows.kill_up,
    DAEMON_KILLED: Blows.kill_daemon,
    CODE_SERVERS_KILLED: Blows.kill_code_servers,
    POSTGRES_CRASHES: Blows.crash_postgres,
    POSTGRES_STAYS_AWAY: partial(Blows.crash_postgres, seconds=LIFETIME.total_seconds() + 5),
    REDIS_KILLED: Blows.kill_redis,
    WAREHOUSE_DROPS: Blows.drop_warehouse,
}
KINDS = tuple(_BLOWS)
# These end a process amid a step, whose call may then come again. Under the others none may.
CUTTING_SHORT = (RUN_KILLED, WORKER_KILLED, WORKER_PAUSED, UP_KILLED, DAEMON_KILLED, POSTGRES_STAYS_AWAY)


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def _command_of(process):
    with suppress(psutil.Error):
        return process.cmdline()
    return []
