"""Files that differ from the usual only in how they were saved or typed."""

import pytest

from tests.connectors.formats.test_import import OPENAPI
from tests.support.connectors import desk, open_project, running_site, site  # noqa: F401
from tests.support.documents import workbook
from weirkeep.agents.playbooks.written import Playbook
from weirkeep.connectors.openapi.draft import draft_from_openapi
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.yaml_file import parse_document


def playbook(text):
    return parse_document(f"{text}\nsteps: [{{name: a}}]", "it", Playbook).validate(Playbook)


@pytest.mark.parametrize(
    ("usual", "saved"),
    [("false", "FALSE"), ("minimum: 0", 'minimum: "0"'), ("openapi: ", "openapi:\xa0"), ("paths:\n", "paths:\t\n")],
)
def test_an_openapi_document_gives_the_same_draft(usual, saved):
    assert draft_from_openapi(OPENAPI.replace(usual, saved), "it") == draft_from_openapi(OPENAPI, "it")


def test_an_accented_title_gives_a_readable_id():
    assert draft_from_openapi(OPENAPI.replace("Parts Shop", "Pièces détachées"), "it").id == "pieces-detachees"


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "ID,NET  Sum\n1,2.5\n"), ("a.xlsx", workbook([["ID", "NET  Sum"], ["1", 2.5]]))],
    ids=["csv", "xlsx"],
)
def test_a_header_in_capitals_fills_its_declared_field(desk, name, content):  # noqa: F811
    desk.write(name, content)
    desk.define(
        "file_parser", f"path: {name}\noutput_schema: {{fields: [{{name: net sum, type: number}}]}}", local=True
    )
    assert desk.call().results == [{"ID": "1", "net sum": 2.5}]


def test_a_description_may_be_left_empty():
    assert playbook("description:").description == ""


def test_a_fault_in_a_named_input_is_placed_there():
    with pytest.raises(InvalidInputError, match=r"line 4: 'inputs\.b\.type' should be"):
        playbook("inputs:\n  a: {type: date}\n  b:\n    type: Number")
