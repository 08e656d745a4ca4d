"""A seeded part of the fault suite, and proof that each of its checks can fail. `benchmarks.faults` plays all of it."""

from contextlib import ExitStack
from functools import cache
from random import Random
from uuid import uuid4

import pytest

from tests.support.faults import stories, striking
from tests.support.faults.rounds import STORIES, kinds_for, staged
from tests.support.faults.striking import Fault

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
# Each state has the other engine as its warehouse.
WAREHOUSES = {"sqlite": "postgresql", "postgresql": "sqlite"}
# Beside the seeded chance, those around which there is most to get wrong.
ALSO = {
    ("sqlite", "errand", striking.WRITE_FAILS): [39],
    ("sqlite", "errand", striking.PAUSE_AFTER): [3],
    ("sqlite", "errand", striking.KILL_BEFORE): range(3, 60, 8),
    ("sqlite", "errand", striking.ANSWER_LOST): range(18, 50, 8),
    ("sqlite", "watch", striking.WRITE_FAILS): range(2, 12, 2),
    ("sqlite", "watch", striking.WAREHOUSE_GOES): range(1, 5),
}


def state_for(story, kind):
    able = [state for state, warehouse in WAREHOUSES.items() if kind in kinds_for(story, state, warehouse)]
    return Random(f"{story} {kind}").sample(able, min(1, len(able)))


ROUNDS = sorted(
    {*ALSO, *((at, story, kind) for story in STORIES for kind in striking.KINDS for at in state_for(story, kind))}
)


@pytest.fixture(scope="module")
def stage_on(tmp_path_factory, postgres):
    with ExitStack() as stack:

        @cache
        def open_stage(state):
            stage = stack.enter_context(staged(tmp_path_factory.mktemp(state), postgres, state, WAREHOUSES[state]))
            return stage, {story: stage.chances(story) for story in STORIES}

        yield open_stage


@pytest.mark.parametrize(("state", "story", "kind"), ROUNDS)
def test_every_promise_outlasts_a_fault(stage_on, state, story, kind):
    stage, chances = stage_on(state)
    seeded = Random(f"{state} {story} {kind}").randint(1, chances[story][kind])
    for number in {seeded, *ALSO.get((state, story, kind), ())}:
        assert (stage.play(story, fault := Fault(kind, number))[1], fault.has_struck) == ([], True), fault


def nothing(*_, **__):
    return None


REPEATING = {"weirkeep.app.playbooks.engine._OPEN": ("pending", "running", "waiting", "succeeded")}
DEFECTS = {
    stories.APPROVAL_LOST: ("errand", {"tests.support.faults.rounds.approve": nothing}),
    stories.RECORD_LOST: ("errand", {"weirkeep.app.playbooks.performing.Performance._items": lambda *_: []}),
    stories.ALERT_LOST: ("errand", {"weirkeep.runtime.alerts.delivery.send": nothing}),
    stories.RAN_AGAIN: ("errand", REPEATING),
    stories.DOUBLED: ("errand", REPEATING | {"weirkeep.app.playbooks.engine.Execution.key_of": lambda *_: uuid4().hex}),
    stories.STUCK: ("errand", {"weirkeep.app.playbooks.engine.halt": nothing}),
    stories.FALSELY_HEALTHY: ("watch", {"weirkeep.monitoring.evaluation.record_findings": nothing}),
    stories.FAILED: ("errand", {"weirkeep.app.playbooks.performing.raise_interruption": nothing}),
}


@pytest.mark.parametrize("promise", stories.PROMISES)
def test_a_defect_that_breaks_a_promise_is_found(promise, tmp_path, monkeypatch):
    story, defects = DEFECTS[promise]
    with staged(tmp_path, None, "sqlite") as stage:
        for name, defect in defects.items():
            monkeypatch.setattr(name, defect)
        # The third write is the first that a step's own action makes.
        _, broken = stage.play(story, Fault(striking.WRITE_FAILS, 3 * (promise == stories.FAILED)))
    assert promise in dict(broken)
