"""Rebuilds the history of columns from the tables' own timestamps."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta

from weirkeep.core.batching import batched
from weirkeep.core.refs import TableName
from weirkeep.monitoring.columns.following import Following, as_point, follow
from weirkeep.monitoring.columns.names import learned_checks
from weirkeep.monitoring.columns.probes.profiles import Request, read_profiles
from weirkeep.monitoring.columns.probes.window import Window
from weirkeep.monitoring.columns.profile import Basis
from weirkeep.monitoring.history import COLUMN_DAYS_KEPT, forget_days, save_points
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.probes.survey import Survey
from weirkeep.monitoring.stored import change_monitors
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease

_TABLES_AT_A_TIME = 20
_DAYS_THAT_MAKE_A_HISTORY = 14


def backfill_columns(
    lease: Lease, survey: Survey, monitors: Sequence[Monitor], span: Callable[[date], tuple[date, date]]
) -> dict[TableName, str]:
    """`span` gives the first and last day from a table's today. Returns an error for each table that had any."""
    followed = [follow(survey, monitor) for monitor in monitors if learned_checks(monitor)]
    errors: dict[TableName, str] = {}
    for some in batched(followed, _TABLES_AT_A_TIME):
        requests = [(following, request) for following in some if (request := _request(survey, following, span))]
        read_profiles(survey.warehouse, [request for _, request in requests])
        with lease.write() as transaction:
            for following, request in requests:
                _store(transaction, following, request)
        errors |= {f.monitor.name: next(iter(request.errors.values())) for f, request in requests if request.errors}
    return errors


def _request(survey: Survey, following: Following, span: Callable[[date], tuple[date, date]]) -> Request | None:
    first, last = span(following.today)
    first, time = max(first, following.today - timedelta(days=COLUMN_DAYS_KEPT)), survey.time_column(following.monitor)
    if following.basis is Basis.WHOLE_TABLE or time is None or first > last:
        return None
    return Request(following.plan, Window.of_days(time, first, last, survey.now), following.size)


def _store(transaction: Transaction, following: Following, request: Request) -> None:
    monitor, first, last = following.monitor, request.window.first, request.window.last
    profile, remembered = following.after(request)
    points, spans = {}, []
    for series in profile.series:
        if series.id in request.errors:
            continue
        # What such a column held while its rows were new can no longer be read, so those days stay.
        keeps = series.filled_later and following.before is not None
        end = min(last, profile.followed_since - timedelta(days=1)) if keeps else last
        own = (as_point(day, stats[series.id]) for day, stats in request.days.items() if series.id in stats)
        points[monitor.id, profile.metric(series)] = [point for point in own if point.day <= end]
        spans.append((profile.metric(series), first, end))
    forget_days(transaction, monitor.id, spans)
    save_points(transaction, points)
    changes: dict[str, object] = {"column_norms": None}
    if not monitor.memory.columns and last == following.today and (last - first).days >= _DAYS_THAT_MAKE_A_HISTORY:
        # The next scan then need not read the same history again.
        columns = {**remembered, "profile_read": None}
        changes["memory"] = replace(monitor.memory, columns=columns).to_json()
    change_monitors(transaction, {monitor.id: changes})
