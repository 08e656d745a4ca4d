"""Each destination of route_output, and each format."""

import csv
import io
import json
import re
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

import pytest
from lxml import html
from openpyxl import load_workbook
from pypdf import PdfReader

from tests.support.receiver import Receiver
from weirkeep.agents.outputs.html import safe_html, safe_markdown
from weirkeep.app.actions.context import Earlier
from weirkeep.app.alerts import deliver_alerts
from weirkeep.app.outputs.documents import files_of
from weirkeep.app.outputs.notifying import list_notifications
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import ConflictError, InvalidInputError
from weirkeep.core.paging import Window

ANA = Actor("ana", Access.EDITOR)
GIFTS = [
    {"id": 1, "donor": "Ann", "amount": 100, "day": "2026-01-05"},
    {"id": 2, "donor": "=1+1", "amount": 250.5, "day": "2026-01-06"},
    {"id": 3, "donor": "Ann", "amount": -20, "day": "2026-01-06"},
]
MARKUP = ["a | b", "<img src=x>", "![p](https://example.test/p)", "*x* _y_ `z` &amp;", "# no", "1. one", "a\\", "[[b]]"]
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="40"><text y="20">Sales</text></svg>'
REPORT = {"report": "# Findings\n\nGifts **rose**.\n\n## Detail\n\n- one\n- two", "key_findings": ["Up by half"]}


def test_one_step_reaches_every_kind_of_place(desk, tmp_path):
    large = [{"type": "filter", "field": "amount", "operator": "gt", "value": 0}]
    routed = desk.route(
        {"results": GIFTS, "count": 3},
        {"type": "chat", "format": "markdown", "config": {"summary_only": True, "include_download_link": True}},
        {"type": "document", "config": {"folder_id": "research/2026", "filename_template": "gifts.md"}},
        {"type": "folder", "folder_id": "reports", "filename_template": "gifts", "format": "json"},
        {"type": "data_workspace_table", "format": "structured", "table_name": "large", "transforms": large},
        {"type": "database", "data": {"donors": [{"name": "Ann"}], "gifts": GIFTS}},
        {"type": "file_export", "config": {"filename_template": "gifts.csv"}},
        {"type": "append", "document_id": "log", "format": "org"},
        {"type": "notification", "message": "3 gifts"},
        {"type": "table", "table_name": "never", "condition": False},
    )
    assert [each.status for each in routed.destinations] == ["written"] * 8 + ["skipped"]
    assert routed.reply.startswith("## Gifts\n\n3 records.\n\n- [gifts.md](/documents/doc_1/download)")
    paths = ["research/2026/gifts.md", "reports/gifts.json", "gifts.csv", "log.org"]
    assert [each.path for each in files_of(desk.project, COMMAND_LINE, "exec_1")] == paths
    assert files_of(desk.project, ANA, "exec_1") == []
    assert json.loads((tmp_path / "reports/gifts.json").read_text()) == GIFTS
    assert desk.rows("SELECT (SELECT count(*) FROM large), count(*) FROM gifts, donors") == [[2, 3]]


def test_a_dry_run_says_what_it_would_write(desk, tmp_path):
    everywhere = ["document", "folder", "table", "export", {"type": "append", "document_id": "log"}, "notification"]
    desk.route(GIFTS, *everywhere, context={"dry_run": True})
    assert [note.split()[0] for note in desk.notes] == ["Would"] * 6
    assert not (tmp_path / ".weirkeep/outputs").exists() and not (tmp_path / "outputs").exists()
    assert (desk.paths(), list_notifications(desk.project, COMMAND_LINE, Window(9)).total) == ([], 0)


def test_a_failing_destination_fails_alone_and_a_retry_repeats_nothing(desk, tmp_path):
    places = [{"type": "folder", "folder_id": "late", "create_if_missing": False}, "table", "document"]
    with pytest.raises(InvalidInputError, match=r"Destination 1 \(folder\): There is no folder late.*2 other"):
        desk.route(GIFTS, *places, context={"key": "same"})
    (tmp_path / "late").mkdir()
    desk.route(GIFTS, *places, context={"key": "same"})
    assert (len(desk.paths()), desk.rows("SELECT count(*) FROM big_gifts")) == (2, [[3]])


def test_a_cancelled_step_writes_no_more(desk):
    def checkpoint():
        if desk.paths():
            raise ConflictError("It was cancelled.")

    with pytest.raises(ConflictError, match="cancelled"):
        desk.route(GIFTS, "document", "export", context={"checkpoint": checkpoint})
    assert len(desk.paths()) == 1


def test_deduplication_leaves_out_what_is_there(desk):
    places = ["table", {"type": "export", "format": "xlsx"}, {"type": "append", "document_id": "log.md"}, "notify"]
    for data in (GIFTS[:2], GIFTS[:2], GIFTS):
        routed = desk.route(data, *places, deduplication=True)
    assert (desk.rows("SELECT count(*) FROM big_gifts"), len(desk.paths(kind="download"))) == ([[3]], 2)
    assert desk.read(routed.destinations[2].document_id).count(b"## Gifts") == 2
    assert list_notifications(desk.project, COMMAND_LINE, Window(9)).total == 2


def test_a_table_beside_a_report_takes_the_records_before_it(desk):
    steps = {"fetch": {"results": GIFTS}, "people": {"entities": [{"name": "Ann"}]}, "write": REPORT}
    earlier = [Earlier(name, "any", name, output, ()) for name, output in steps.items()]
    table = {"type": "table", "schema_mapping": {"amount": "REAL"}}
    routed = desk.route(REPORT, table, {"type": "chat", "summary_only": True}, context={"earlier": lambda: earlier})
    assert (routed.destinations[0].rows_inserted, routed.reply) == (3, "## Gifts\n\nUp by half")


def test_chat_shows_the_start_of_a_long_table_and_every_warning(desk):
    answer = {"columns": ["n"], "rows": [[n] for n in range(30)], "warnings": [{"message": "orders is stale"}]}
    reply = desk.route(answer, "chat").reply
    assert "Warning: orders is stale" in reply and reply.endswith("| 24 |\n\nThe first 25 of 30 records.")


@pytest.mark.parametrize(
    ("template", "name"),
    [
        ("../../weirkeep.yaml", "_.._weirkeep.yaml.md"),
        ("/etc/a\\b:c.md", "_etc_a_b_c.md"),
        (".hidden\r\n\0.md", "hidden.md"),
        ("con.md", "_con.md"),
        ("{today}.csv", "{today}.md"),
        ("名" * 300, "名" * 60 + ".md"),
    ],
    ids=range(6),
)
def test_a_file_name_is_one_name(desk, tmp_path, template, name):
    desk.route("text", {"type": "folder", "folder_id": "out", "filename_template": template, "format": "markdown"})
    assert [each.name for each in (tmp_path / "out").iterdir()] == [name]


def test_writes_stay_in_the_owners_folders_and_replace_nothing_of_a_persons(desk, tmp_path, tmp_path_factory):
    (tmp_path / "link").symlink_to(outside := tmp_path_factory.mktemp("outside"))
    for kind, folder in [("folder", ".."), ("folder", "link"), ("folder", ".weirkeep"), ("document", "a/../..")]:
        with pytest.raises(InvalidInputError, match=r"outside the project's folders|not a folder of the library"):
            desk.route("text", {"type": kind, "folder_id": folder})
    assert list(outside.iterdir()) == []
    desk.route("text", {"type": "folder", "folder_id": "hers", "filename_template": "a"}, context={"actor": ANA})
    assert (desk.paths(actor=ANA), desk.paths(), (tmp_path / "hers").exists()) == (["hers/a.md"], [], False)

    def write(text, name):
        place = {"type": "folder", "folder_id": ".", "filename_template": name, "overwrite": True}
        return desk.route(text, place).destinations[0].path

    (tmp_path / "mine.md").write_text("mine")
    assert [write("x", "mine.md"), write("1", "new.md"), write("2", "new.md")] == ["mine (2).md", "new.md", "new.md"]
    assert (tmp_path / "new.md").read_text().endswith("2\n")
    (tmp_path / "new.md").write_text("edited by hand")
    desk.paths("edited")
    assert (write("3", "new.md"), (tmp_path / "mine.md").read_text()) == ("new (2).md", "mine")


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_data_stays_text_in_a_document(desk, form):
    data = {"results": [{"v": each} for each in MARKUP], "notes": MARKUP}
    text = desk.file(data, "document", format=form).decode()
    page = html.fromstring(safe_markdown(text) if form == "markdown" else text)
    assert [each.text_content() for each in page.xpath("//td")] == MARKUP
    assert [each.text_content() for each in page.xpath("//li")] == MARKUP
    assert page.xpath("//img | //a | //em | //code") == []


def test_org(desk):
    sections = [{"title": "Rows", "data": [{"v": "* a | b"}, {"v": "[[shell:ls]]"}]}, {"title": "None", "data": None}]
    done = desk.route(REPORT, {"type": "document", "format": "org"}, sections=sections).destinations[0]
    assert desk.read(done.document_id).decode().split("\n\n") == [
        "* Findings",
        "Gifts *rose*.",
        "** Detail",
        "- one\n- two",
        "** Key findings",
        "- Up by half",
        "** Rows",
        "| v |\n|---|\n| \u200b* a \\vert{} b |\n| [\u200b[shell:ls]] |",
        "** None",
        "Nothing.\n",
    ]


def test_nothing_shown_runs_or_loads_from_outside():
    markdown = (
        "![a](https://example.test/a.png) ![b](//example.test/b) [c](javascript:x) <script>x</script> [d](/inbox)"
    )
    page = (
        '<script>x</script><img src="//example.test/a" onerror="x"><a href="data:text/html,x" style="x">a</a><iframe>'
    )
    shown = html.fromstring(f"<div>{safe_markdown(markdown)}{safe_html(page)}</div>")
    assert shown.xpath("//script | //iframe | //@src | //@onerror | //@style") == []
    assert shown.xpath("//@href") == ["/inbox"]


@pytest.mark.parametrize(
    ("name", "heading"),
    [("log.md", r"### Gifts \("), ("log.org", r"\*\*\* Gifts \[\d{4}"), ("log.html", r"<h3>Gifts \(")],
)
def test_entries_are_appended_in_the_documents_own_format(desk, name, heading):
    first = desk.route("# First\n\n```\nleft open", {"type": "append", "document_id": name, "heading_level": 3})
    for called in (first.destinations[0].document_id, "log"):
        text = desk.file(GIFTS, "append", document_id=called, heading_level=3, format="markdown").decode()
    assert (len(re.findall(heading, text)), desk.paths(), desk.paths("first Ann")) == (3, [name], [name])
    assert text.endswith("</table>\n</body>\n</html>\n") == name.endswith("html")
    assert name != "log.md" or safe_markdown(text).count("<table>") == 2


def test_a_persons_file_is_appended_to_only_once_they_have_added_it(desk, cli, tmp_path):
    (notes := tmp_path / "notes.md").write_bytes(b"# Mine\r\nkept")
    notes.chmod(0o640)
    with pytest.raises(InvalidInputError, match=r"documents add --in-place notes\.md"):
        desk.route("new", {"type": "append", "document_id": "notes.md"})
    added = cli("documents", "add", "--in-place", "notes.md", "--json").json
    with pytest.raises(InvalidInputError, match="There is no document"):
        desk.route("new", {"type": "append", "document_id": added["id"]}, context={"actor": ANA})
    desk.route("new", {"type": "append", "document_id": "notes.md", "timestamp": False})
    assert re.fullmatch(rb"# Mine\r\nkept\r\n\r\n<!--.*-->\r\n\r\n## Gifts\r\n\r\nnew\r\n", notes.read_bytes())
    cli("documents", "remove", added["id"])
    assert (notes.stat().st_mode & 0o777, desk.paths()) == (0o640, [])


def test_a_cell_that_starts_with_an_equals_sign_stays_text(desk):
    rows = list(csv.reader(io.StringIO(desk.file(GIFTS).decode("utf-8-sig"))))
    assert (rows[2][1], rows[3][2]) == ("'=1+1", "-20")
    data = [*GIFTS, {"id": 10**18 + 1, "donor": "#N/A", "=odd": "a\x01"}]
    content = desk.file(data, format="xlsx", include_charts=True)
    book = load_workbook(io.BytesIO(content))
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n", "d"}
    assert list(book["Gifts"].values)[2] == (2, "=1+1", 250.5, datetime(2026, 1, 6), None)
    assert book["Gifts"]["A5"].value == "1000000000000000001"
    assert list(book["Charts"].values)[:3] == [("donor", "amount"), ("=1+1", 250.5), ("Ann", 80)]
    assert sum("charts/chart" in name for name in ZipFile(io.BytesIO(content)).namelist()) == 2


def test_a_pdf_keeps_every_script_and_reads_no_text_as_code(desk):
    names = ["Łukasz Øre", "Иван Петров", "Ελένη", "東京商事", "김민준", "שלום", '#read("/x") $a$']
    sections = [{"title": "Donors", "data": [{"name": n} for n in names]}, {"title": "Chart", "data": {"svg": SVG}}]
    done = desk.route(REPORT, {"type": "document", "format": "pdf"}, sections=sections).destinations[0]
    text = PdfReader(io.BytesIO(desk.read(done.document_id))).pages[0].extract_text()
    assert [each for each in [*names, "Findings", "rose", "Sales"] if each not in text] == []
    assert (len(desk.notes), desk.paths("東京")) == (1, [done.path])
    desk.route("A character of no script: \U0010fff0", {"type": "export", "format": "pdf"})
    assert "no font" in desk.notes[0]
    with pytest.raises(InvalidInputError, match="30,000 cells"):
        desk.route([{"n": 1}] * 30_001, {"type": "export", "format": "pdf"})


def test_only_the_projects_notifications_reach_its_alert_destinations(desk_with, cli):
    with Receiver() as all_of_it, Receiver() as on_call:
        desk = desk_with(f"alerts: [{{webhook: '{all_of_it.url}'}}, {{webhook: '{on_call.url}', min_severity: high}}]")
        for _ in range(2):
            desk.route(GIFTS, "notification", context={"key": "same"})
        desk.route(GIFTS, {"type": "notification", "message": "private"}, context={"actor": ANA})
        assert [each["event"] for each in cli("alerts", "list", "--json").json["alerts"]] == ["notification"]
        deliver_alerts(desk.project, COMMAND_LINE)
    about = {"id": "note_1", "title": "Gifts", "message": "3 records.", "url": None}
    assert [each.json for each in all_of_it.requests] == [{"event": "notification", "notification": about}]
    assert on_call.requests == []
    assert [each.message for each in list_notifications(desk.project, ANA, Window(9)).items] == ["private"]
    assert [each["message"] for each in cli("notifications", "--json").json] == ["3 records."]


def test_the_graph_takes_the_data_or_each_section(desk):
    sections = [{"title": "People", "data": [{"donor_name": "Ann Lee"}]}, {"title": "Skipped", "data": None}]
    routed = desk.route({"rows_inserted": 1}, "chat", sections=sections, auto_enrich_graph=True)
    assert [each.type for each in routed.destinations] == ["chat", "knowledge_graph"]
    assert len(desk.notes) == 1 and "1 new entity" in desk.notes[0]


def test_a_setting_under_config_is_blamed_at_its_line(cli, tmp_path):
    (tmp_path / "playbooks").mkdir()
    (tmp_path / "playbooks/p.yaml").write_text(
        "steps: [{name: a, action: query_workspace, inputs: {sql: SELECT 1}}]\n"
        "output:\n  destinations:\n  - type: document\n    config:\n      folder: x\n      table_name: t\n"
    )
    said = cli("playbook", "check")
    assert re.search(r":6: .*config\.folder.*'folder_id'.*\n.*:7: .*another type", said.out + said.err)


def test_the_manuals_playbook_runs(desk, cli, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/outputs.md").read_text()
    (tmp_path / "playbooks").mkdir()
    (tmp_path / "playbooks/deliveries.yaml").write_text(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    desk.save([{"id": 1, "amount": 5}, {"id": 2, "amount": 5000}], "deliveries")
    assert [cli("run", "deliveries", "--json").json["status"] for _ in range(2)] == ["succeeded"] * 2
    assert (desk.rows("SELECT id FROM large_deliveries"), len(desk.paths())) == ([[2]], 4)
