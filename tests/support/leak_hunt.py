"""Uses every planted credential in a project, with success and then with refusals, and keeps all that is shown."""

import io
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import dagster as dg
import pytest

from platform_defs.definitions import build_definitions
from platform_defs.playbooks import definitions as playbooks
from platform_defs.run_jobs import run_job
from resources.project import ProjectResource
from tests.support.planted import IN_URL, SECRETS
from tests.support.served import crawl, served
from weirkeep.app.project import Project
from weirkeep.web.api import ROUTERS


@dataclass
class Hunt:
    root: Path
    # The fixtures of these names.
    cli: object
    monkeypatch: pytest.MonkeyPatch
    postgres: object
    shown: dict = field(default_factory=dict)
    # The secrets that Weirkeep made itself.
    issued: dict = field(default_factory=dict)

    def keep(self, place, text):
        self.shown[f"{len(self.shown)} {place}"] = text

    def command(self, *arguments, typed=None):
        self.monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        done = self.cli(*arguments)
        self.keep(" ".join(arguments[:2]), done.out + done.err)
        return done

    def guarded(self, database, kind):
        """A URL with that kind's secret, which is right for PostgreSQL only after `admit`."""
        return self.postgres.url(database, f"guarded:{IN_URL[kind]}")

    def admit(self, kind):
        self.postgres.guard_with(SECRETS[kind])

    def store_secrets(self):
        self.admit("warehouse")
        database = self.postgres.new_database()
        self.postgres.sql("CREATE TABLE orders AS SELECT now() AS at; GRANT SELECT ON orders TO guarded", database)
        stored = [
            self.command("connect", "pg", self.guarded(database, "warehouse"), "--no-model"),
            self.command("enroll", "pg", "*.*"),
            self.command("connector", "credential", "stored", typed=SECRETS["stored"]),
            self.command("agent", "credential", "clerk", "bearer", typed=SECRETS["agent"]),
        ]
        assert [each.err for each in stored if each.status] == []

    def call_everything(self):
        """Gives what Teams said to its alert."""
        for command in ("run every", "agent run clerk", "scan pg", "context sales", "doctor"):
            self.command(*command.split(), "--json")
        trials = self.command("alerts", "test", "--json").json
        return next(each["problem"] for each in trials if each["destination"].startswith("teams"))

    def sync_neo4j(self):
        """Gives its complaint, if any."""
        return self.command("graph", "neo4j", "sync").err

    def other_deployments(self):
        """The state in PostgreSQL, with the right password and a wrong one, a Redis that is none, and a proxy."""
        self.admit("state")
        self.postgres.sql("CREATE DATABASE planted_state OWNER guarded")
        host = re.search(r"http://([\d.:]+)", (self.root / "weirkeep.yaml").read_text())[1]
        for kind, is_right in (("state", True), ("wrong", False)):
            with self._variables(
                WEIRKEEP_PROJECT=str(self.root / "cluster"),
                WEIRKEEP_DATABASE_URL=self.guarded("planted_state", kind),
                WEIRKEEP_REDIS_URL=f"redis://:{IN_URL['redis']}@{host}/0",
            ):
                results = self.command("doctor", "--json").json["results"]
                assert (results[1]["status"] == "ok", results[-1]["status"]) == (is_right, "failed")
                self.command("worker")
        with self._variables(WEIRKEEP_MODEL__BASE_URL=f"http://me:{IN_URL['model_url']}@{host}/v1"):
            self.command("doctor")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("weirkeep.http.transport.is_loopback", lambda _: False)
            self.command("connector", "call", "in_query", "rows")
        self.command("connect", "other", self.guarded("postgres", "wrong"))

    def run_in_dagster(self):
        project = ProjectResource(folder=str(self.root))
        with dg.DagsterInstance.from_config(str(self.root / ".weirkeep/dagster")) as instance:
            definitions = build_definitions(project)
            for job in ("scan", "probe_connectors", "deliver_alerts"):
                run_job(definitions, instance, job, "pg")
            for failing in (
                definitions.resolve_job_def("sync_neo4j"),
                playbooks.build_definitions(project).resolve_job_def("every"),
            ):
                failing.execute_in_process(instance=instance, raise_on_error=False)

    def look_everywhere(self):
        with Project(self.root) as project, served(project) as site:
            self.issued |= {"link": site.link(), "token": site.token(), "key": project.vault.keys()[0]}
            self.command("user", "password", "administrator", typed=SECRETS["user"])
            person = site.client(follow_redirects=True)
            for password in (SECRETS["wrong"], SECRETS["user"]):
                self._keep_reply(person.submit("/sign-in", {"name": "administrator", "password": password}, "/sign-in"))
            self.issued |= {name: value for name, value in person.cookies.items() if "session" in name}
            api = site.client("/api/v1", headers={"Authorization": f"Bearer {self.issued['token']}"})
            wrong = {"name": "other", "url": self.guarded("postgres", "wrong")}
            replies = [person.submit("/connections", wrong), api.post("/connections", json=wrong)]
            replies += [api.put("/connectors/stored/credential", json={"secret": [SECRETS["wrong"]]})]
            replies += [person.submit("/settings/doctor"), *crawl(person, 1, but="/settings/api").values()]
            routes = [each for router in ROUTERS for each in router.routes if "GET" in each.methods]
            paths = [each.path.removeprefix("/api/v1") for each in routes]
            named = {"connections": "pg", "connectors": "stored", "agents": "clerk", "playbooks": "every"}
            replies += [api.get(re.sub(r"\{\w+\}", named.get(path.split("/")[1], "1"), path)) for path in paths]
            replies += [api.get(f"/executions/{each['execution_id']}") for each in api.get("/executions").json()]
            for reply in replies:
                self._keep_reply(reply)
            assert (len(self.issued), sum(reply.status_code == 200 for reply in replies) > 150) == (4, True)

    def files(self):
        """All that Weirkeep has written, Dagster's databases and logs included."""
        own = (path for folder in self.root.rglob(".weirkeep") for path in folder.rglob("*"))
        return {str(path): path.read_bytes() for path in own if path.is_file() and path.name != "secret.key"}

    def _keep_reply(self, reply):
        headers = [pair for pair in reply.headers.items() if pair[0] != "set-cookie"]
        self.keep(reply.url.path, f"{headers}".encode() + reply.content)

    @contextmanager
    def _variables(self, **variables):
        with pytest.MonkeyPatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            yield
