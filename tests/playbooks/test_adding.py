"""`playbook add`."""

import pytest

TEMPLATE = "nonprofit-investigation"
CALLED = ["propublica-nonprofits", "irs-990", "openfec"]
GATE = "steps: [{name: ask, step_type: approval, prompt: Go}]"


def test_a_template_comes_with_the_connectors_that_the_project_lacks(cli, tmp_path):
    assert [(each["id"], each["connectors"]) for each in cli("playbook", "add", "--json").json] == [(TEMPLATE, CALLED)]
    assert f"`weirkeep playbook add {TEMPLATE}`" in cli("run", TEMPLATE).err
    cli("connector", "add", "irs-990")
    (own := tmp_path / "connectors/irs-990.yaml").write_text(edited := own.read_text() + "# edited\n")
    said = cli("playbook", "add", TEMPLATE).out
    assert ("connector credential openfec" in said, "--input entity_name=" in said, "irs-990" in said) == (1, 1, 0)
    assert own.read_text() == edited
    again = cli("playbook", "add", TEMPLATE, "--id", "mine", "--json").json
    assert (again["playbook"]["file"], again["connectors"]) == ("playbooks/mine.yaml", [])
    assert cli("playbook", "check").out == "2 of 2 playbooks can run.\n"
    assert "playbooks/mine.yaml" in cli("audit", "--action", "playbook.added").out


@pytest.mark.parametrize(
    ("text", "arguments", "said"),
    [
        (GATE, ["nope"], f"The templates are {TEMPLATE}"),
        (GATE, ["new.yaml", "--id", "first"], "already a playbook first"),
        (GATE, ["new.yaml", "--id", "../up"], "cannot be an id"),
        (f"{{id: other, {GATE}}}", ["new.yaml", "--id", "mine"], "not on a line of its own"),
        ("steps: [{name: a, action: call_connector, connector: openfec, endpoint: nope}]", ["new.yaml"], "nope"),
        ("steps: [", ["new.yaml"], "new.yaml"),
    ],
)
def test_a_refusal_writes_nothing(cli, tmp_path, text, arguments, said):
    (tmp_path / "first.yaml").write_text(GATE)
    assert cli("playbook", "add", "first.yaml").status == 0
    (tmp_path / "new.yaml").write_text(text)
    refused = cli("playbook", "add", *arguments)
    assert (refused.status, said in refused.err) == (2, True), refused.err
    assert [path.name for path in tmp_path.glob("*/*.yaml")] == ["first.yaml"]
