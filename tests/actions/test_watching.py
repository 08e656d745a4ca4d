import pytest

from tests.support.watching import Watcher
from weirkeep.core.actors import Access, Actor
from weirkeep.core.errors import ForbiddenError


@pytest.fixture
def watched(run, lite, clock):
    days = " UNION ALL ".join(f"SELECT {n} AS id, {clock.ago(days=n)} AS updated_at" for n in range(3, 9))
    lite.sql(f"CREATE TABLE fct_sales (id INTEGER, updated_at TIMESTAMP); INSERT INTO fct_sales {days}")
    lite.sql("CREATE VIEW sales AS SELECT id FROM fct_sales")
    watcher = Watcher(run.project)
    watcher.connect(lite.url)
    watcher.enroll("*.fct_sales", sla_minutes=60)
    watcher.backfill(10)
    return run


def test_a_scan_opens_an_incident_that_can_be_read_and_traced(watched):
    checks = watched("scan_tables")
    assert [each["check"] for each in checks["results"] if each["status"] == "fail"] == ["freshness"]
    assert (checks["failed"], checks["errors"]) == (1, 0)
    [incident] = watched("list_incidents")["results"]
    report = watched("get_incident", incident_id=incident["id"])
    assert (report["root"]["table"], report["cause"]) == ("fct_sales", report["diagnosis"]["cause"])
    assert [each["table"] for each in watched("trace_lineage", table="fct_sales")["results"]] == ["sales"]
    assert sum(each["value"] for each in watched("table_history", table="fct_sales")["results"]) >= 5


def test_a_dry_run_and_a_viewer_scan_nothing(watched):
    watched.context["dry_run"] = True
    assert watched("scan_tables")["count"] == 0
    assert "Would scan 1 table of wh" in watched.notes
    watched.context = {"actor": Actor("vi", Access.VIEWER)}
    with pytest.raises(ForbiddenError):
        watched("scan_tables")
    assert watched("list_incidents")["count"] == 0
