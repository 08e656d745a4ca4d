"""Finding documents, and reaching them by command, route and page."""

import pytest

from tests.support.documents import archive, pdf, workbook
from tests.support.served import served, words
from weirkeep.app.outputs.documents import add_document
from weirkeep.app.outputs.uploading import upload_document
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import InvalidInputError

TEXTS = {
    "lease": "The foundation leases offices.",
    "gifts": "Donations rose. "
    + "Other matters were discussed. " * 40
    + "One donation came from Zoë Müller in 東京都.",
    "staff": "The foundation hired organisers and took a donation.",
}


def write(desk, texts=TEXTS, **context):
    for name, text in texts.items():
        desk.route(text, {"type": "document", "filename_template": name}, title="Notes", context=context)


@pytest.mark.parametrize("state", ["sqlite", "postgresql"])
def test_search_ranks_by_stems(desk_with, postgres, state):
    desk = desk_with(**{"WEIRKEEP_DATABASE_URL": postgres.url(postgres.new_database())} if state != "sqlite" else {})
    write(desk)
    write(desk, {"private": "Her donation."}, actor=Actor("ana", Access.EDITOR))
    desk.route("Donations again.", {"type": "append", "document_id": "gifts"}, "notification", "export")
    assert desk.paths("which foundations are hiring an organizer?") == ["staff.md", "lease.md"]
    assert (desk.paths("zoe muller"), desk.paths("京都"), desk.paths("nothing")) == (["gifts.md"], ["gifts.md"], [])
    found = desk.do("search_documents", {"query": "donation from Müller", "max_results": 5})
    assert ([each.path for each in found.documents], found.count) == (["gifts.md", "staff.md"], 2)
    assert "One donation came from Zoë Müller" in found.documents[0].excerpt


def test_the_commands(desk, cli, tmp_path):
    write(desk)
    (tmp_path / "old.txt").write_bytes("Caf\xe9 receipts".encode("utf-16"))
    assert cli("documents", "add", "old.txt", "--folder", "archive").out == "Added archive/old.txt as doc_4.\n"
    assert "Café receipts" in cli("documents", "search", "receipt").out
    assert cli("documents", "show", "doc_1").out == "# Notes\n\nThe foundation leases offices.\n"
    assert [cli("documents", "save", "doc_1").status for _ in range(2)] == [0, 2]
    assert (tmp_path / "lease.md").read_bytes() == desk.read("doc_1")
    cli("documents", "remove", "doc_1")
    assert (len(cli("documents", "list", "--json").json), desk.paths("leases")) == (3, [])
    assert list(tmp_path.glob(".weirkeep/**/lease.md")) == []


def test_a_broken_document_is_refused_whichever_way_it_comes(desk, tmp_path):
    book, project = workbook([["id"], [1]]), desk.project
    for name, content, cause in [
        ("a.pdf", pdf("Quince")[:-60], "cut short"),
        ("a.pdf", pdf("Quince", pack=lambda text: text), "damaged"),
        ("a.pdf", b"<html>Sign in</html>", "not what its ending says"),
        ("a.xlsx", book[:-60], "damaged"),
        ("a.xlsx", archive({"notes.txt": "Quince"}), "not an XLSX workbook"),
        ("a.md", book, "not a text file"),
    ]:
        (tmp_path / name).write_bytes(content)
        for in_place in (False, True):
            with pytest.raises(InvalidInputError, match=cause):
                add_document(project, COMMAND_LINE, tmp_path / name, in_place=in_place)
        with pytest.raises(InvalidInputError, match=cause):
            upload_document(project, COMMAND_LINE, name, content)
    for name, content in {"text.pdf": pdf("Quince"), "quince scan.pdf": pdf(""), "quince.xlsx": book}.items():
        upload_document(project, COMMAND_LINE, name, content)
    assert sorted(desk.paths("quince")) == ["quince scan.pdf", "quince.xlsx", "text.pdf"]
    with pytest.raises(InvalidInputError, match=r"make the folder text\.pdf:"):
        upload_document(project, COMMAND_LINE, "a.md", b"Quince", "text.pdf")


def test_routes_and_pages_show_each_their_own(desk):
    hers = {"actor": Actor("editor", Access.EDITOR)}
    report = "Hello <script>alert(1)</script> ![x](https://example.test/x.png) **there**"
    write(desk, {'Zoë "1"': report}, **hers)
    write(desk, {"board": "The project's."})
    desk.route([{"<b>": "<i>hers"}], "table", {"type": "notification", "message": "<u>Done"}, context=hers)
    with served(desk.project) as site:
        editor, viewer, administrator = (site.api(role) for role in ("editor", "viewer", "administrator"))
        listed = [[each["id"] for each in api.get("/documents").json()] for api in (editor, viewer, administrator)]
        assert listed == [["doc_1"], [], ["doc_2"]]
        for path in ("/documents/doc_1", "/documents/doc_1/download"):
            assert [api.get(path).status_code for api in (editor, viewer, administrator)] == [200, 404, 200]
        assert editor.delete("/documents/doc_2").status_code == 404
        download = editor.get("/documents/doc_1/download")
        assert download.content == desk.read("doc_1")
        assert download.headers["content-disposition"] == "attachment; filename*=utf-8''Zo%C3%AB%20_1_.md"
        query = {"sql": 'SELECT "<b>" FROM big_gifts', "owner": "user:editor"}
        replies = [api.post("/workspace/query", json=query) for api in (editor, viewer, administrator)]
        assert ([each.status_code for each in replies], replies[0].json()["rows"]) == ([200, 403, 200], [["<i>hers"]])
        assert (len(editor.get("/notifications").json()), viewer.get("/notifications").json()) == (1, [])

        person = site.person("editor")
        page = person.get("/documents/doc_1").text
        assert "<strong>there</strong>" in page and "<script>alert" not in page and "example.test" not in page
        assert "Zoë _1_.md" in person.read("/documents?q=hello")
        assert person.get("/documents/doc_2").status_code == 404
        assert "&lt;i&gt;hers" in person.get("/workspace", params={"sql": query["sql"]}).text
        assert '"<i>hers"' in person.get("/workspace", params={"sql": query["sql"], "do": "csv"}).text
        assert "Did you mean 'big_gifts'" in words(person.get("/workspace", params={"sql": "SELECT * FROM big_gift"}))
        assert "Notifications 1 new" in (shown := person.read("/notifications")) and "<u>Done" in shown
        assert "1 new" not in words(person.submit("/notifications/seen", {"newest": "note_1"}))
        assert "no tables yet" in words(person.submit("/workspace/drop", {"name": "big_gifts"}))
        assert "no documents yet" in words(person.submit("/documents/doc_1/remove"))
