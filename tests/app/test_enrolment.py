import pytest

from tests.support.watching import errors
from weirkeep.app import connections, discovery, enrolment, reclassifying, table_settings
from weirkeep.app.status import latest_findings, list_monitors
from weirkeep.catalog.patterns import Scope
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import ForbiddenError, InvalidInputError, NotFoundError


@pytest.fixture
def shop(duck):
    duck.sql("CREATE SCHEMA raw; CREATE SCHEMA marts")
    for name in ("raw.orders", "raw.visits", "marts.fct_orders", "marts.orders", "raw._tmp_copy"):
        duck.sql(f"CREATE TABLE {name} (id integer, paid boolean, created_at timestamp, _loaded_at timestamp)")
    return duck


def watched(watcher):
    return {str(monitor.name): monitor for monitor in list_monitors(watcher.project, COMMAND_LINE)}


def deltas(watcher):
    return [(d.action, d.fully_qualified_name) for d in discovery.rediscover(watcher.project, COMMAND_LINE, "wh")]


def test_discovery_enrols_nothing_and_all_leaves_out_what_it_skips(shop, watcher):
    assert watcher.connect(shop.url).total_tables == 5
    assert watched(watcher) == {}
    assert watcher.enroll().added == 4
    assert "raw._tmp_copy" not in watched(watcher)


def test_enrolling_again_changes_only_what_it_names(shop, watcher):
    watcher.connect(shop.url)
    watcher.enroll("raw.orders", sla_minutes=30, checks=["volume", "schema"])
    before = watched(watcher)
    assert watcher.enroll("raw.orders").added == 0
    assert watched(watcher) == before
    watcher.enroll("raw.orders", sla_minutes=45)
    assert [(m.sla_minutes, m.checks) for m in watched(watcher).values()] == [(45, ("schema", "volume"))]


@pytest.mark.parametrize(
    ("pattern", "chosen"),
    [
        ("raw.*", ["raw._tmp_copy", "raw.orders", "raw.visits"]),
        ("*.orders", ["marts.orders", "raw.orders"]),
        ("visits", ["raw.visits"]),
        ("RAW.Visits", ["raw.visits"]),
        ('"raw"."visits"', ["raw.visits"]),
        ("fct_*", ["marts.fct_orders"]),
    ],
)
def test_patterns(shop, watcher, pattern, chosen):
    watcher.connect(shop.url)
    watcher.enroll(pattern)
    assert list(watched(watcher)) == chosen


@pytest.mark.parametrize(
    ("pattern", "error", "said"),
    [
        ("raw.order", NotFoundError, "Did you mean 'raw.orders'"),
        ("raw", NotFoundError, r"use 'raw\.\*'"),
        ("orders", InvalidInputError, "marts.orders, raw.orders"),
    ],
)
def test_one_wrong_name_enrols_nothing(shop, watcher, pattern, error, said):
    watcher.connect(shop.url)
    with pytest.raises(error, match=said):
        watcher.enroll("raw.visits", pattern)
    assert watched(watcher) == {}


def test_what_was_passed_over_is_not_news_and_what_is_new_stays_news(shop, watcher):
    watcher.connect(shop.url)
    watcher.enroll("marts.*")
    assert deltas(watcher) == []

    shop.sql("CREATE TABLE marts.fct_a (id int); CREATE TABLE marts.fct_b (id int); CREATE TABLE marts.fct_c (id int)")
    shop.sql("CREATE TABLE marts.tmp_scratch (id int); DROP TABLE marts.orders; DROP TABLE raw.visits")
    new = [("new", f"marts.fct_{letter}") for letter in "abc"]
    assert deltas(watcher) == [*new, ("dropped", "marts.orders")]

    watcher.enroll("fct_a")
    discovery.dismiss(watcher.project, COMMAND_LINE, "wh", ["fct_b"])
    enrolment.unenroll(watcher.project, COMMAND_LINE, "wh", ["marts.orders", "fct_orders"])
    assert deltas(watcher) == [("new", "marts.fct_c")]


def test_the_scope_limits_discovery_but_never_drops_a_watched_table(shop, watcher):
    report = watcher.connect(shop.url, Scope(include=("raw",), exclude=("_tmp*",)))
    assert [proposal.fully_qualified_name for proposal in report.proposals] == ["raw.orders", "raw.visits"]
    watcher.enroll()
    connections.edit_connection(watcher.project, COMMAND_LINE, "wh", None, {"exclude": ("raw.*",)})
    assert deltas(watcher) == []
    assert errors(watcher.scan()) == {}


def test_a_persons_timestamp_outlives_rediscovery_until_it_is_taken_back(shop, watcher):
    def after_rediscovery():
        deltas(watcher)
        reclassifying.adopt_classification(watcher.project, COMMAND_LINE, "wh")
        monitor = watched(watcher)["raw.orders"]
        return monitor.timestamp_column, "freshness" in monitor.checks

    watcher.watch(shop.url)
    watcher.set("raw.orders", timestamp_column="CREATED_AT")
    assert after_rediscovery() == ("created_at", True)
    watcher.set("raw.orders", timestamp_column=None)
    assert after_rediscovery() == (None, False)
    watcher.set("raw.orders", timestamp_column=table_settings.DISCOVERED)
    assert after_rediscovery() == ("_loaded_at", True)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"timestamp_column": "create_at"}, "Did you mean 'created_at'"),
        ({"timestamp_column": "paid"}, "holds no times"),
        ({"timezone": "Europe/Berln"}, "Did you mean 'Europe/Berlin'"),
        ({"checks": ["fresness"]}, "Did you mean 'freshness'"),
        ({"checks": [""]}, "at least one check"),
    ],
)
def test_a_wrong_change_changes_nothing(shop, watcher, change, said):
    watcher.watch(shop.url)
    before = watched(watcher)
    with pytest.raises((InvalidInputError, NotFoundError), match=said):
        watcher.set("raw.*", sla_minutes=5, **change)
    assert watched(watcher) == before


def test_findings_end_with_their_check_or_table(shop, watcher):
    watcher.connect(shop.url)
    watcher.enroll("raw.orders", "raw.visits")
    watcher.scan()
    watcher.set("raw.orders", checks=["schema"])
    enrolment.unenroll(watcher.project, COMMAND_LINE, "wh", ["raw.visits"])
    left = [(str(f.subject.table_name), f.check) for f in latest_findings(watcher.project, COMMAND_LINE)]
    assert left == [("raw.orders", "schema")]


def test_a_viewer_may_look_but_not_enrol(shop, watcher):
    watcher.connect(shop.url)
    viewer = Actor("guest", Access.VIEWER)
    assert list_monitors(watcher.project, viewer) == []
    with pytest.raises(ForbiddenError, match="guest may not enrol"):
        enrolment.enroll(watcher.project, viewer, "wh", None, {})
