"""The composer's Test panel: a dry run of the unsaved draft."""

from contextlib import suppress
from typing import Any

from weirkeep.app.actions.sources import SAMPLE_RECORDS
from weirkeep.app.agents.checking import Checked, check_draft
from weirkeep.app.agents.skills import Skill
from weirkeep.app.agents.starting import prepare_draft
from weirkeep.app.playbooks.reports import reply_of
from weirkeep.app.playbooks.starting import queue
from weirkeep.app.rates import count_start
from weirkeep.core.errors import WeirkeepError
from weirkeep.web.console.executions import Followed
from weirkeep.web.console.playbooks import asked_for, given_for
from weirkeep.web.console.visit import Typed, Visit


def start(visit: Visit, text: str, of: str | None) -> str:
    skill = _chosen(visit, check_draft(*visit.caller, text, of))
    declared = skill.plan.inputs if skill.plan else ()
    inputs = {each.name: given for each in declared if (given := given_for(visit, each))}
    count_start(*visit.caller)
    execution = queue(visit.project, prepare_draft(*visit.caller, text, inputs, of=of, skill=skill.id))
    visit.runner.start(visit.project, execution.id)
    return execution.id


def shown(visit: Visit, checked: Checked, execution: str) -> dict[str, Any]:
    skill, followed = _chosen(visit, checked), None
    with suppress(WeirkeepError):
        followed = Followed.of(visit, execution) if execution else None
    faults = {each["field"]: each["message"] for each in visit.refusal.faults} if visit.refusal else {}
    return {
        "skill": skill,
        "asked": [asked_for(each, each.default) for each in skill.plan.inputs] if skill.plan else [],
        "typed": Typed(visit.form, faults),
        "most": SAMPLE_RECORDS,
        "followed": followed,
        "reply": followed and reply_of(visit.project, followed.execution),
    }


def _chosen(visit: Visit, checked: Checked) -> Skill:
    named = (each for each in checked.skills if each.id == visit.text("skill"))
    return next(named, checked.skills[0])
