"""One story under one fault, with no daemon: a forked process meets the fault, and this one takes up what is left."""

import gc
import os
import signal
import time
import traceback
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from multiprocessing.sharedctypes import RawValue

from tests.support.faults import striking
from tests.support.faults.outside import Outside, outside_world
from tests.support.faults.stories import STUCK, Errand, News, Watch
from tests.support.faults.striking import Fault
from tests.support.served import served
from tests.support.warehouses import Lab, postgres_lab, sqlite_lab
from tests.support.watching import START, Watcher
from weirkeep.app.alerts import deliver_alerts
from weirkeep.app.inbox import approve, list_proposals
from weirkeep.app.inventory import due_for_scan
from weirkeep.app.playbooks.backlog import left_executions
from weirkeep.app.playbooks.engine import advance
from weirkeep.app.playbooks.starting import run_now
from weirkeep.app.playbooks.triggers import judge_poll, poll_start
from weirkeep.app.project import Project
from weirkeep.app.response.announcing import announce
from weirkeep.app.response.pipeline import overdue_response, respond, scan_and_respond, update_incidents
from weirkeep.app.response.recovering import recover
from weirkeep.core.actors import COMMAND_LINE, DAGSTER
from weirkeep.core.errors import WeirkeepError

STORIES = ("errand", "news", "watch")
CRASHED = "a fault ends in a traceback"
_MOST_TICKS = 6


class SharedClock:
    """The same in a forked process."""

    def __init__(self):
        self._seconds = RawValue("d", START.timestamp())

    def __call__(self):
        return datetime.fromtimestamp(self._seconds.value, UTC)

    def advance(self, seconds):
        self._seconds.value += seconds


def kinds_for(story, state, warehouse):
    """SQLite cannot take its lock from a process that is paused."""
    left_out = [striking.PAUSE_WITHIN] * (state == "sqlite")
    left_out += striking.OF_THE_WAREHOUSE * (story != "watch" or warehouse == "sqlite")
    return [kind for kind in striking.KINDS if kind not in left_out]


def take_up(project, story):
    """What the daemon's sensors would ask for now, by the functions that they ask, and nothing more."""
    if story == "watch":
        if due_for_scan(project, project.connection("wh")):
            scan_and_respond(project, DAGSTER)
        if recover(project, DAGSTER, "wh"):
            update_incidents(project, DAGSTER, "wh")
        if overdue_response(project, "wh"):
            respond(project, DAGSTER, "wh")
        announce(project, DAGSTER, "wh")
    for execution in left_executions(project):
        advance(project, execution)
    if story == "news" and judge_poll(project, "news").is_wanted:
        run_now(project, poll_start(project, "news"))
    deliver_alerts(project, DAGSTER)


@dataclass
class Stage:
    project: Project
    outside: Outside
    warehouse: Lab

    def play(self, name, fault=None):
        """Gives the story and the promises that were broken. Without a fault nothing is forked."""
        self.project.clock.advance(3660)
        if name == "watch":
            story = Watch(self.outside, self.warehouse, "visits", self.project.clock)
        else:
            story = {"errand": Errand, "news": News}[name](self.outside)
        story.begin()
        if fault:
            self._strike(name, story, fault)
        self._settle(name, story, fault)
        if name == "watch" and (due := overdue_response(self.project, "wh")):
            story.broken.append((STUCK, f"a sensor would go on asking for {due}"))
        return story, list(dict.fromkeys(story.judge()))

    def chances(self, name):
        """For each kind of fault. The first round is not forked, so that the others find everything imported."""
        for fault in (None, harmless := Fault(striking.KILL_BEFORE, 0)):
            assert self.play(name, fault)[1] == []
        return harmless.chances

    def _strike(self, name, story, fault):
        (told := self.project.root / "approved.txt").write_text("")
        # No connection may be shared with the other process.
        self.project.store.close()
        if not (child := os.fork()):
            self._work(name, fault, told)
        try:
            status = os.waitpid(child, os.WUNTRACED)[1]
            story.approved |= set(told.read_text().split())
            story.may_fail = bool(fault.hit_the_storage.value)
            # Only the call that was under way may come again, and not even that if the process can go on.
            story.repeats_allowed = int(fault.kind in (*striking.KILLS, *striking.PAUSES, striking.READ_FAILS))
            if os.WIFSTOPPED(status):
                self._settle(name, story, fault)
                os.kill(child, signal.SIGCONT)
                status = os.waitpid(child, 0)[1]
        except BaseException:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            raise
        if os.waitstatus_to_exitcode(status) not in (0, -signal.SIGKILL):
            story.broken.append((CRASHED, told.read_text()[-1500:]))

    def _work(self, name, fault, told):
        project = self.project
        try:
            gc.disable()
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(120)
            # Whoever waits for a lease sees it expire.
            time.sleep = lambda seconds: project.clock.advance(100 * seconds)
            striking.arm(fault, self.warehouse.url.rpartition("/")[2])
            with suppress(WeirkeepError):
                take_up(project, name)
                for proposal in list_proposals(project, COMMAND_LINE):
                    approve(project, COMMAND_LINE, proposal.id)
                    told.write_text(proposal.id)
                take_up(project, name)
        except BaseException:
            told.write_text(traceback.format_exc())
            os._exit(1)
        os._exit(0)

    def _settle(self, name, story, fault):
        """Minutes pass, and so fewer than bring the next scan, unless it was the warehouse that failed."""
        story.look()
        for _ in range(_MOST_TICKS):
            self.project.clock.advance(3660 if fault and fault.kind in striking.OF_THE_WAREHOUSE else 130)
            take_up(self.project, name)
            story.look()
            if story.is_over:
                return
            story.act()


@contextmanager
def staged(folder, postgres, state, warehouse="sqlite"):
    """Each of `state` and `warehouse` is sqlite or postgresql."""
    environ = {"WEIRKEEP_DEBUG": "1", "WEIRKEEP_EMBEDDINGS": "off"}
    environ |= {"WEIRKEEP_DATABASE_URL": postgres.url(postgres.new_database())} if state == "postgresql" else {}
    with ExitStack() as stack:
        outside = stack.enter_context(outside_world())
        outside.furnish(folder)
        lab = sqlite_lab(folder / "shop.sqlite") if warehouse == "sqlite" else postgres_lab(postgres)
        lab.sql("CREATE TABLE visits (id integer); INSERT INTO visits VALUES (1)")
        project = stack.enter_context(Project(folder, environ, SharedClock()))
        Watcher(project).watch(lab.url, checks=["schema"])
        scan_and_respond(project, COMMAND_LINE)
        outside.api, outside.storage = stack.enter_context(served(project)).api(), project.storage_folder
        yield Stage(project, outside, lab)
