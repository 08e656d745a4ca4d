"""The first stage of a scan, for column checks: read what has changed, and carry the rest over."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any

from weirkeep.core.records import Json
from weirkeep.core.refs import TableName
from weirkeep.core.wall_time import DAY, HOUR
from weirkeep.monitoring.columns.following import Following, follow
from weirkeep.monitoring.columns.names import PROFILE_SIGNAL, RULES_SIGNAL, learned_checks
from weirkeep.monitoring.columns.probes.profiles import Request, read_profiles
from weirkeep.monitoring.columns.probes.rules import RuleRequest, read_rules
from weirkeep.monitoring.columns.probes.window import Window
from weirkeep.monitoring.columns.profile import Basis
from weirkeep.monitoring.columns.rules import fingerprint, rules_of
from weirkeep.monitoring.days import day_of, day_start
from weirkeep.monitoring.history import DAYS_LEARNED_FROM, Point
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.probes.survey import Survey

# Read at first sight of a table or a column, so that checks switched on after the backfill have history too.
_DAYS_AT_FIRST_SIGHT = 56


@dataclass(frozen=True)
class Collected:
    # By the type of the signal.
    payloads: dict[str, Json] = field(default_factory=dict)
    # For `Memory.columns`.
    memory: dict[str, Any] = field(default_factory=dict)
    # By metric.
    points: dict[str, list[Point]] = field(default_factory=dict)


def collect_columns(survey: Survey, monitors: Sequence[Monitor], *, full: bool) -> dict[int, Collected]:
    """By monitor id. The monitors' memory holds this scan's reading."""
    collected = {monitor.id: Collected() for monitor in monitors}
    _collect_profiles(survey, [monitor for monitor in monitors if learned_checks(monitor)], collected, full=full)
    _collect_rules(survey, monitors, collected, full=full)
    return collected


def _collect_profiles(
    survey: Survey, monitors: Sequence[Monitor], collected: dict[int, Collected], *, full: bool
) -> None:
    followed = [follow(survey, monitor) for monitor in monitors]
    tokens = {f.monitor.id: _token(survey, f.tables, f.fingerprint) for f in followed}
    requests = {
        f.monitor.id: Request(f.plan, _window(survey, f), f.size)
        for f in followed
        if full or not _profile_holds(survey, f, tokens[f.monitor.id])
    }
    read_profiles(survey.warehouse, list(requests.values()))
    for following in followed:
        monitor, own = following.monitor, collected[following.monitor.id]
        request = requests.get(monitor.id)
        profile, memory = following.after(request)
        stamp = _stamp(survey, tokens[monitor.id]) if request else monitor.memory.columns["profile_read"]
        own.memory.update(memory, profile_read=stamp)
        own.payloads[PROFILE_SIGNAL] = memory["profile"]
        own.points.update(following.changed_points(profile, request))


def _profile_holds(survey: Survey, following: Following, token: str | None) -> bool:
    before, memory = following.before, following.monitor.memory
    if not before or before.errors.keys() - following.plan.errors.keys():
        return False
    stamp = memory.columns.get("profile_read")
    if following.basis is Basis.WHOLE_TABLE and following.is_large and before.today == following.today:
        return stamp is not None
    # Rows from the future come into the present without any write.
    return _still_holds(survey, stamp, token) and not (memory.reading and memory.reading.future_rows)


def _window(survey: Survey, following: Following) -> Window:
    today, before, time = following.today, following.before, survey.time_column(following.monitor)
    if following.basis is Basis.WHOLE_TABLE or time is None:
        return Window(today, today)
    if before is None:
        first = today - timedelta(days=2 if following.is_large else _DAYS_AT_FIRST_SIGHT)
    else:
        # Back to the last day that had rows, since a late delivery carries on from there.
        still_open = day_of(day_start(before.today) - DAY - following.monitor.memory.delay.after_midnight)
        first = min(still_open, date.fromisoformat(max(before.days, default=still_open.isoformat())))
    first = min(max(first, today - timedelta(days=DAYS_LEARNED_FROM)), today - timedelta(days=1))
    return Window.of_days(time, first, today, survey.now)


def _collect_rules(survey: Survey, monitors: Sequence[Monitor], collected: dict[int, Collected], *, full: bool) -> None:
    pending = []
    for monitor in monitors:
        if not (rules := rules_of(monitor)):
            continue
        table, zone, memory = survey.catalog[monitor.name], survey.zone(monitor), monitor.memory.columns
        token = _token(survey, [monitor.name], (table.columns, str(zone)))
        unchanged = not full and _still_holds(survey, memory.get("rules_read"), token)
        known = memory["rules"] if unchanged else {}
        # A person's SQL may read the clock, a view or a function, so no counter proves its answer unchanged.
        kept = {rule.id: known[rule.id] for rule in rules if rule.sql is None and "bad" in known.get(rule.id, ())}
        request = RuleRequest(table, [rule for rule in rules if rule.id not in kept], zone, survey.size(monitor))
        pending.append((collected[monitor.id], replace(request, results=kept)))
        collected[monitor.id].memory["rules_read"] = memory["rules_read"] if unchanged else _stamp(survey, token)
    read_rules(survey.warehouse, [request for _, request in pending])
    for own, request in pending:
        own.memory["rules"] = own.payloads[RULES_SIGNAL] = request.results


def _token(survey: Survey, tables: Iterable[TableName], question: object) -> str | None:
    tokens = [survey.change_token(table) for table in tables]
    return None if None in tokens else fingerprint((tokens, question))


def _stamp(survey: Survey, token: str | None) -> Json:
    return {"token": token, "at": survey.now.timestamp()}


def _still_holds(survey: Survey, stamp: Json | None, token: str | None) -> bool:
    if not stamp or token is None or stamp["token"] != token:
        return False
    return bool(0 <= survey.now.timestamp() - stamp["at"] < survey.warehouse.limits.full_read_hours * HOUR)
