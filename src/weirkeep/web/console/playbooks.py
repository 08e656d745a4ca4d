"""Browse, check and run playbooks."""

import json
from typing import Any, NamedTuple

from fastapi import Response

from weirkeep.agents.playbooks.inputs import Input
from weirkeep.agents.references import as_text
from weirkeep.app.playbooks import adding, listing, reports, starting, triggers, watermarks
from weirkeep.app.playbooks.outlines import valid_plans
from weirkeep.app.rates import count_start
from weirkeep.core.errors import about_field
from weirkeep.core.owners import owner_of
from weirkeep.core.paging import Window
from weirkeep.core.wording import clipped
from weirkeep.web.console.admission import Administrator, Editor, Viewer
from weirkeep.web.console.visit import Visit, page_router
from weirkeep.web.downloads import json_download

router = page_router()
_RECENT = 8
_FORMS = {"integer": "A whole number.", "number": "A number.", "datetime": "Such as 2026-03-01T09:00Z."}
_FORMS |= {"object": "As JSON.", "record[]": "A list of objects, as JSON."}
_FORMS |= dict.fromkeys(("array", "string[]", "integer[]", "number[]"), "A list, with commas or as JSON.")


class Asked(NamedTuple):
    """An input as a field of the form. One that is left empty takes its default, which may be a date variable."""

    name: str
    label: str
    hint: str
    control: str
    choices: list[str]


@router.get("/playbooks")
def playbooks_page(visit: Viewer, q: str = "") -> Response:
    every = listing.list_playbooks(*visit.caller)
    found = [each for each in every if q.casefold().strip() in f"{each.id} {each.name} {each.description}".casefold()]
    latest = {each.id: reports.list_executions(*visit.caller, Window(1), each.id).items for each in found}
    return visit.render("playbooks/list.html", found=found, latest=latest, q=q)


@router.get("/playbooks/{name}")
def playbook_page(visit: Viewer, name: str) -> Response:
    playbook = listing.show_playbook(*visit.caller, name)
    starts = (playbook.on_incident, playbook.schedule, playbook.monitor_config)
    defaults = {name: value for start in starts if start for name, value in start.inputs.items()}
    marks = watermarks.show_watermarks(*visit.caller, playbook.id)
    # By its sensor, or by a poll that someone asked for.
    checks = [triggers.last_checked(*visit.caller).get(playbook.id), *(mark.moved_at for mark in marks)]
    return visit.render(
        "playbooks/one.html",
        playbook=playbook,
        asked=[asked_for(each, defaults.get(each.name, each.default)) for each in playbook.inputs],
        recent=reports.list_executions(*visit.caller, Window(_RECENT), playbook.id),
        last_check=max(filter(None, checks), default=None),
        marks=marks,
        job_link=visit.links.job(playbook.id, (plan.id for plan in valid_plans(visit.project))),
        own=owner_of(visit.actor),
    )


@router.post("/playbooks/{name}/run")
def run(visit: Editor, name: str) -> Response:
    visit.on_error(playbook_page, visit, name)
    declared = listing.show_playbook(*visit.caller, name).inputs
    inputs = {each.name: given for each in declared if (given := given_for(visit, each))}
    is_dry = visit.text("do") == "dry_run"
    is_queued = bool(visit.text("background")) and not is_dry
    context = "background" if is_queued else "interactive"
    start = starting.prepare(*visit.caller, name, inputs, context=context, dry_run=is_dry)
    count_start(*visit.caller)
    execution = starting.queue(visit.project, start)
    if not is_queued:
        visit.runner.start(visit.project, execution.id)
    return visit.done(f"/executions/{execution.id}")


@router.post("/playbooks/{name}/reset")
def reset(visit: Editor, name: str) -> Response:
    visit.on_error(playbook_page, visit, name)
    [mark, *_] = watermarks.reset_watermarks(*visit.caller, name, visit.text("step") or None)
    return visit.done(f"/playbooks/{mark.playbook}", "It is forgotten. The next poll takes everything.")


@router.get("/playbook-templates")
def templates_page(visit: Viewer) -> Response:
    return visit.render("playbooks/templates.html", templates=adding.list_templates(*visit.caller))


@router.post("/playbook-templates/{template}")
def add_template(visit: Administrator, template: str) -> Response:
    visit.on_error(templates_page, visit)
    with about_field("id"):
        added = adding.add_template(*visit.caller, template, visit.text("id"))
    return visit.done(f"/playbooks/{added.playbook.id}", f"Wrote {added.playbook.file}.")


@router.get("/playbook-actions")
def actions_page(visit: Viewer) -> Response:
    return visit.render("playbooks/actions.html", actions=listing.list_actions(*visit.caller))


@router.get("/playbook-schema")
def schema(visit: Viewer) -> Response:
    return json_download(listing.playbook_schema(*visit.caller), "playbook.schema.json")


@router.get("/playbook-check")
def check_page(visit: Editor) -> Response:
    return visit.render("playbooks/check.html", text="", checked=None)


@router.post("/playbook-check")
def check(visit: Editor) -> Response:
    visit.on_error(check_page, visit)
    text = str(visit.form.get("yaml", "")).replace("\r\n", "\n")
    checked = listing.check_text(*visit.caller, text)
    return visit.render("playbooks/check.html", text=text, checked=checked)


def asked_for(declared: Input, default: Any) -> Asked:
    choices = [as_text(each) for each in declared.enum] or ["true", "false"] * (declared.type == "boolean")
    if choices:
        control = "ticks" if declared.is_list else "select"
    else:
        control = {"object": "textarea", "record[]": "textarea", "date": "date"}.get(declared.type, "text")
    about = declared.description.strip()
    hints = [about + "." * (about[-1:] not in ".?!"), "" if choices else _FORMS.get(declared.type, "")]
    if default is not None:
        hints.append(f"If left empty: `{clipped(as_text(default) or json.dumps(default), 200)}`")
    label = declared.name + " (needed)" * (declared.required and default is None)
    return Asked(f"inputs.{declared.name}", label, " ".join(filter(None, hints)), control, choices)


def given_for(visit: Visit, declared: Input) -> str | list[str]:
    name = f"inputs.{declared.name}"
    return list(visit.texts(name)) if declared.enum and declared.is_list else visit.text(name).replace("\r\n", "\n")
