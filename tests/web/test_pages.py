"""The console's pages and forms, without a browser."""

import re
from collections import defaultdict

import pytest

from tests.support.served import break_shop, crawl, fill_shop, served, words
from tests.support.servers import free_port
from weirkeep.app import standing, status
from weirkeep.app.history import freshness_history
from weirkeep.app.lineage_map import LineageMap
from weirkeep.app.links import record_address
from weirkeep.catalog.lineage.walks import Place
from weirkeep.core.actors import COMMAND_LINE, ROLES
from weirkeep.core.refs import TableName
from weirkeep.warehouse.address import without_secrets
from weirkeep.web.console.chart import round_levels
from weirkeep.web.console.graph import draw

ORDERS = "/connections/wh/table?name=main.orders"


@pytest.mark.parametrize("role", ROLES)
def test_every_link_leads_to_a_page_on_which_names_are_text(shared, role):
    pages = crawl(shared.person(role))
    assert len(pages) > 40
    assert {path: reply.status_code for path, reply in pages.items() if reply.status_code != 200} == {}
    assert [path for path, reply in pages.items() if re.search("<script>|<[biu]>", reply.text)] == []
    naming = {path.split("?")[0] for path, reply in pages.items() if "<script>" in words(reply)}
    assert naming >= {"/tables", "/lineage", "/incidents/inc_1", "/connections/wh/discover", "/connections/wh/table"}
    forms = {action for reply in pages.values() for action in re.findall(r'method="post" action="([^"?]*)', reply.text)}
    assert ("/incidents/inc_1/acknowledge" in forms, "/connections" in forms) == (role != "viewer", role == ROLES[2])


def test_an_empty_project_says_what_to_do_next(site):
    pages = crawl(site.person())
    assert {reply.status_code for reply in pages.values()} == {200}
    for path in ("/", "/incidents", "/inbox", "/tables", "/lineage"):
        assert re.search(r'(?s)class="empty".*?<a .*?</div>', pages[path].text), path


def test_the_overview_never_calls_stopped_scans_healthy(site, watcher, lite, clock):
    fill_shop(lite, clock)
    watcher.watch(lite.url)
    person = site.person()
    assert "Not checked yet" in person.read("/")
    site.scan()
    assert "Nothing is broken" in person.read("/")
    (site.project.root / "weirkeep.yaml").write_text("checks: [{tables: ordres, columns: all}]")
    assert "Nothing is broken" not in (page := person.read("/"))
    assert "Did you mean 'orders'?" in page
    (site.project.root / "weirkeep.yaml").unlink()
    clock.advance(hours=5)
    assert "Nothing is broken" not in (page := person.read("/"))
    assert "Last checked 5 hours ago" in page


@pytest.mark.parametrize("state", ["sqlite", "postgresql"])
def test_standings_agree_with_the_findings(state, postgres, watcher_with, lite, clock):
    def compare(project):
        exact = defaultdict(list)
        for finding in status.latest_findings(project, COMMAND_LINE):
            exact[finding.subject.table_name].append((finding.status, finding.severity))
        quick = standing.table_standings(project, COMMAND_LINE)
        others = standing.other_problems(project, COMMAND_LINE)
        assert standing.count_checks(quick, others).total() == sum(map(len, exact.values()))
        for stray in others:
            del exact[stray.subject.table_name]
        assert {s.name: [(v.status, v.severity) for v in s.verdicts] for s in quick} == exact

    environ = {"WEIRKEEP_DATABASE_URL": postgres.url(postgres.new_database())} if state != "sqlite" else {}
    with served((first := watcher_with(**environ)).project) as broken:
        break_shop(broken, first, lite, clock)
        assert "main.dim_guests dimension watched" in broken.person().read("/connections/wh/discover?role=dimension")
    compare(broken.project)
    compare(watcher_with("checks: [{tables: main.orders, not_null: [id]}]", **environ).project)
    watcher = watcher_with("checks: [{tables: orders, not_null: [amount]}, {tables: nope, columns: all}]", **environ)
    watcher.set("dim_guests", checks=["volume", "freshness"])
    compare(watcher.project)
    watcher.scan()
    compare(watcher.project)
    compare(broken.project)
    clock.advance(hours=5)
    compare(watcher.project)


def test_a_bad_form_keeps_what_was_typed_but_no_password(shared):
    url = f"postgresql://reader:hunter2@127.0.0.1:{free_port()}/shop"
    typed = {"name": "second", "url": url, "password": "hunter3", "exclude": '"><b>', "timezone": "UTC"}
    reply = shared.person().submit("/connections", typed)
    assert (reply.status_code, "hunter" in reply.text) == (422, False)
    assert re.findall(r'name="(\w+)" value="([^"]*)" aria-invalid', reply.text) == [
        ("url", url.replace(":hunter2", ""))
    ]
    assert 'value="second"' in reply.text
    assert 'value="&#34;&gt;&lt;b&gt;"' in reply.text


@pytest.mark.parametrize(
    ("action", "typed", "field"),
    [
        ("/connections/wh/table/settings?name=main.orders", {"checks": "schema", "sla_minutes": "soon"}, "sla_minutes"),
        ("/connections/wh/table/settings?name=main.orders", {"checks": "schema", "timezone": "Mars"}, "timezone"),
        ("/connections/wh/edit", {"scan_minutes": "0"}, "scan_minutes"),
        ("/connections/wh/backfill", {"days": "0"}, "days"),
        ("/connections/wh/remove", {"confirmation": "w"}, "confirmation"),
        ("/inbox/prop_1/decide", {"decision": "approve", "hash": "x", "minutes": "1 year"}, "minutes"),
        ("/incidents/inc_1/assign", {"assignee": "x" * 201}, "assignee"),
        ("/settings/users", {"name": "no spaces", "role": "viewer"}, "name"),
        ("/settings/tokens", {"days": "99999"}, "days"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_form_marks_its_field(shared, action, typed, field):
    reply = shared.person().submit(action, typed)
    assert reply.status_code == 422
    assert re.findall(r'name="(\w+)" value="([^"]*)" aria-invalid', reply.text) == [(field, typed[field])]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("postgresql://me:p@ss/w?rd@db:5432/shop", "postgresql://me@db:5432/shop"),
        ("snowflake://me@account/db?token=abc&role=x", "snowflake://me@account/db?token=&role=x"),
        ("postgres:/me:secret@db", "postgres@db"),
        ("host=db password=secret", "host=db password="),
        ("postgresql://db:5432/shop", "postgresql://db:5432/shop"),
        ("duckdb:///C:/data/a@b.db", "duckdb:///C:/data/a@b.db"),
    ],
)
def test_a_url_is_shown_again_without_its_secrets(typed, shown):
    assert without_secrets(typed) == shown


def test_a_tables_buttons_and_settings(broken, lite):
    person, api = broken.person("editor"), broken.api()

    def press(button, table="main.orders", **fields):
        return words(person.submit(f"/connections/wh/table/{button}?name={table}", fields))

    assert "Expected New normal" in person.read(ORDERS)
    assert "that a mark allows" in press("mark", verdict="new_normal", check="freshness")
    assert "Took back 1 mark" in press("mark", verdict="undo")
    held = {"was checks": ["schema", "freshness", "volume"], "was timezone": "UTC", "timezone": "UTC"}
    api.patch("/connections/wh/tables", json={"tables": ["orders"], "timezone": "Etc/UTC"})
    page = press("settings", checks=["schema", "freshness"], sla_minutes="2 days", **held)
    assert "within its SLA of 2 days" in page
    [orders] = api.get("/tables?table=main.orders").json()
    assert (orders["checks"], orders["sla_minutes"], orders["timezone"]) == (["schema", "freshness"], 2880, "Etc/UTC")

    def shown():
        return re.search(r'"shown" value="(\w+)"', person.get("/connections/wh/table?name=main.dim_guests").text)[1]

    earlier = shown()
    lite.sql("ALTER TABLE dim_guests DROP COLUMN name")
    assert "nothing was accepted" in (page := press("accept", "main.dim_guests", shown=earlier))
    assert "column name was dropped" in page
    page = press("accept", "main.dim_guests", shown=shown())
    assert "Matches its baseline of 2 columns" in page
    assert "+ column <u>city (TEXT) was added" in page
    assert "No longer watching main.dim_guests" in press("unenroll", "main.dim_guests")
    assert person.get("/connections/wh/table?name=main.dim_guests").url.path == "/lineage"


def test_a_stale_form_does_not_undo_a_demotion(broken):
    broken.token("viewer")
    broken.person().submit("/settings/users/viewer/access", {"role": "editor", "was role": "editor", "grants": "wh"})
    assert broken.api("viewer").get("/me").json() == {"name": "viewer", "role": "viewer", "grants": ["wh"]}


def test_a_column_that_nothing_checks_is_not_drawn_as_healthy(site, watcher, lite, clock):
    fill_shop(lite, clock)
    watcher.watch(lite.url)
    watcher.backfill(30)
    site.scan()
    drawn = [site.person().get(f"/lineage?table=orders&column={column}").text for column in ("", "amount")]
    assert [re.findall(r'class="node (\w+) focus', page) for page in drawn] == [["pass"], ["unwatched"]]


def test_a_forms_address_leads_back_to_its_page(shared):
    assert shared.person().get("/incidents/inc_1/note").url.path == "/incidents/inc_1"


def test_pages_link_to_dagster_while_it_runs(broken):
    person = broken.person()
    assert "Dagster ↗" not in person.read(ORDERS)
    record_address(broken.project, "dagster", "http://127.0.0.1:3999")
    assert 'href="http://127.0.0.1:3999/assets/wh/main/orders"' in person.get(ORDERS).text
    assert "3999/assets/incidents?view=partitions&amp;partition=wh" in person.get("/incidents/inc_1").text


def test_freshness_history_shows_past_and_present_silences(site, watcher, lite, clock):
    fill_shop(lite, clock)
    lite.sql("DELETE FROM orders WHERE updated_at BETWEEN '2026-06-02 04:00' AND '2026-06-02 14:00'")
    watcher.watch(lite.url)
    watcher.backfill(30)
    clock.advance(hours=7)
    site.scan()
    points = freshness_history(site.project, COMMAND_LINE, "wh", "orders", 20).points
    assert len(points) == 21
    assert {f"{p.time:%m-%d}": p.value for p in points if p.alarm} == {"06-02": 600, "06-10": 420}


def test_a_graph_with_a_cycle_is_drawn_with_no_two_nodes_in_one_place():
    a, b, c, d = places = [Place(TableName("s", name)) for name in "abcd"]
    drawing = draw(LineageMap(places, dict.fromkeys([(a, b), (b, c), (c, b), (c, d), (a, d)], 1)), [])
    at = {node.place: (node.x, node.y) for node in drawing.nodes}
    assert len(set(at.values())) == 4
    assert at[a][0] < at[b][0] < at[c][0] < at[d][0]


@pytest.mark.parametrize(("least", "most"), [(0, 0), (0, 0.003), (-5, 12), (1e9, 1e9 + 7), (-3, -3), (0, 1e300)])
def test_a_charts_levels_enclose_its_values(least, most):
    levels = round_levels(least, most)
    assert levels[0] <= least <= most <= levels[-1]
    assert 2 <= len(set(levels)) <= 7
