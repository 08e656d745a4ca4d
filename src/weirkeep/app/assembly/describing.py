"""Says in plain words what a draft changes and what it still needs. All of it is read from the checked draft."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from weirkeep.agents.composing.wording import USUAL_TIMES, label_of
from weirkeep.agents.playbooks.plan import Plan, PlannedStep
from weirkeep.agents.profiles.profile import Profile
from weirkeep.app.agents.checking import Checked
from weirkeep.app.agents.listing import credential_states
from weirkeep.app.assembly.offers import Offers
from weirkeep.app.assembly.vetting import DraftedConnector
from weirkeep.connectors.definition.connector import Connector
from weirkeep.core.wording import listed
from weirkeep.http.urls import origin

Drafts = Mapping[str, DraftedConnector]
# Each has a sentence of its own, or is part of the plans.
_TOLD = {"handle", "name", "data_sources", "tool_packs", "playbook", "playbooks", "skills", "output_config"}


def summary_of(offers: Offers, before: Checked | None, after: Checked, drafts: Drafts) -> list[str]:
    """`before` is None for an agent that is made from nothing."""
    now, earlier = after.profile, before.profile if before else Profile(handle="draft")
    said = [f"Names it {now.title}, @{now.handle}."] * ((now.name, now.handle) != (earlier.name, earlier.handle))
    for name, each in drafts.items():
        if offers.is_own(name):
            said.append(f"Changes your connector {name}, for all that use it.")
        else:
            said.append(f"Adds your own connector {name}{f', a copy of {each.original}' if each.original else ''}.")
        if source := offers.connectors.get(each.original or name):
            fields = _fields(source.connector), _fields(each.connector)
            said += _differences("Adds {} to the results.", "Takes {} out of the results.", *fields)
    known = {name: each.connector for name, each in offers.connectors.items()}
    reached = set(_reach(earlier, known))
    said += [each for each in _reach(now, known | {k: e.connector for k, e in drafts.items()}) if each not in reached]
    said += _differences("Grants {}.", "Takes away {}.", earlier.tool_packs, now.tool_packs)
    old, new, clock = _plans(before), _plans(after), offers.project.clock()
    said += _differences("Adds the steps {}.", "Removes the steps {}.", _steps(old), _steps(new))
    changed = [name for name, step in _steps(new).items() if _steps(old).get(name, step) != step]
    said += _differences("Changes the steps {}.", "", (), changed)
    said += _differences("Sends results to {}.", "Stops sending results to {}.", _outputs(earlier), _outputs(now))
    said += _differences("Sets {}.", "", _defaults(old), _defaults(new))
    said += _differences("Runs by itself: {}.", "No longer runs: {}.", _starts(old, clock), _starts(new, clock))
    others = [label_of(key).lower() for key, value in now if key not in _TOLD and value != getattr(earlier, key)]
    return said + [f"Changes its {listed(others, 12)}."] * bool(before and others)


def needs_of(offers: Offers, checked: Checked, drafts: Drafts) -> Iterator[str]:
    states = credential_states(offers.project, checked.acting)
    for source in checked.profile.data_sources:
        name = source.connector_id
        is_missing = states.get(name) == "missing"
        if name in drafts:
            # A stored credential holds only for the host that it was entered for.
            new, old = drafts[name].connector.connection, offers.connectors.get(name)
            was_there = old and states.get(name) != "not_needed" and old.connector.connection.base_url == new.base_url
            is_missing = new.needs_secret and (is_missing or not was_there)
        if is_missing:
            yield f"{name} needs a credential. Enter it in Data Sources, or with `weirkeep agent credential`."
        loaded = drafts.get(name) or offers.connectors.get(name)
        if loaded and (files := {_file(loaded.connector, each) for each in loaded.connector.endpoints} - {""}):
            yield f"{name} reads `{'`, `'.join(sorted(files))}` in the project's folder, so the files must be there."
    plan, settings = _plans(checked)[0], offers.project.settings
    for each in plan.inputs:
        if each.is_needed and plan.context == "interactive":
            about = f" ({each.description.rstrip('.')})" if each.description else ""
            yield f'It will ask for {each.name}{about} each time, unless you say "set {each.name} to …".'
    if not settings.model.name and any(each.needs_model for each in plan.all_steps()):
        yield "Its steps need a model. An administrator sets `model.name` in weirkeep.yaml."
    if not settings.network.searxng_url and any("search_web" in _tools(each) for each in plan.all_steps()):
        yield "Searching the web needs `network.searxng_url` in weirkeep.yaml."


def _fields(connector: Connector) -> list[str]:
    return [f"{name} ({key})" for key, endpoint in connector.endpoints.items() for name in endpoint.field_names]


def _tools(step: PlannedStep) -> list[Any]:
    return [step.action, *(tools if isinstance(tools := step.arguments.get("tools"), list) else ())]


def _differences(gained: str, lost: str, before: Any, after: Any) -> list[str]:
    sides = (gained, [each for each in after if each not in before]), (lost, [e for e in before if e not in after])
    return [
        (words if len(items) > 1 else words.replace("steps", "step")).format(listed(items, 12))
        for words, items in sides
        if words and items
    ]


def _reach(profile: Profile, connectors: Mapping[str, Connector]) -> Iterator[str]:
    for source in profile.data_sources:
        if (connector := connectors.get(source.connector_id)) is None:
            continue
        allowed, base = source.permissions.allowed_endpoints, source.config_overrides.base_url
        grouped: dict[tuple[bool, str], list[str]] = {}
        for name, endpoint in connector.endpoints.items():
            if allowed is None or name in allowed:
                template = endpoint.url_template or "{"
                url = (base or connector.connection.base_url) if template.startswith("{") else template
                where = url and ("/".join(url.split("/")[:3]) if "{" in url else origin(url))
                where = where or connector.connection.database or endpoint.tool or endpoint.path
                grouped.setdefault((connector.writes(endpoint), where), []).append(name)
        for (writes, where), names in grouped.items():
            yield f"{'Can WRITE to' if writes else 'Reads from'} {where} ({connector.id}: {listed(names, 12)})."


def _file(connector: Connector, name: str) -> str:
    is_local = connector.type == "file_parser" and not connector.connection.base_url
    return connector.endpoints[name].path if is_local else ""


def _plans(checked: Checked | None) -> list[Plan]:
    return [each.plan for each in checked.skills if each.plan] if checked else []


def _steps(plans: list[Plan]) -> dict[str, PlannedStep]:
    steps = (step for plan in plans for step in plan.steps if step.action != "route_output")
    return {step.name + " (an approval)" * bool(step.gate): step for step in steps}


def _outputs(profile: Profile) -> list[str]:
    kinds = [
        (label_of(str(each.get("type"))).lower(), each.get("format")) for each in profile.output_config.destinations
    ]
    return [f"{kind} ({written_as})" if written_as else kind for kind, written_as in kinds]


def _defaults(plans: list[Plan]) -> list[str]:
    return [f"{each.name} to {each.default}" for plan in plans for each in plan.inputs if each.default is not None]


def _starts(plans: list[Plan], now: datetime) -> list[str]:
    found = []
    for plan in plans:
        if schedule := plan.schedule:
            first = "".join(f", next on {each:%a %d %b at %H:%M %Z}" for each in schedule.next_times(now, plan.zone))
            found.append(dict(USUAL_TIMES).get(schedule.cron, f"`{schedule.cron}`") + first)
        found += [f"every {plan.monitor.interval} minutes"] if plan.monitor else []
        found += ["at an incident"] if plan.on_incident else []
    return found
