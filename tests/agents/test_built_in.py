import pytest

from tests.support.agents import profile
from tests.support.restaurant import open_restaurant
from tests.support.watching import Watcher
from weirkeep.app import users
from weirkeep.app.agents.editing import duplicate_agent, set_archived
from weirkeep.app.agents.listing import list_agents, show_agent
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import ForbiddenError


def test_each_can_be_copied_and_none_changed(office):
    ann = office.user("ann")
    handles = [each.mention for each in list_agents(office.project, ann)]
    assert handles == ["analyst", "nonprofit-investigator", "on-call", "researcher"]
    for handle in handles:
        assert show_agent(office.project, ann, duplicate_agent(office.project, ann, handle).mention).valid
    with pytest.raises(ForbiddenError, match="built in"):
        set_archived(office.project, COMMAND_LINE, "analyst", archived=True)


def test_a_shipped_connector_reads_no_variable_or_file_for_an_editor(office):
    office.project.environ["FEC_API_KEY"] = "the-servers-key"
    states = [
        show_agent(office.project, each, "nonprofit-investigator").credentials["openfec"]
        for each in (COMMAND_LINE, office.user("ann"))
    ]
    assert states == ["connector", "missing"]
    office.agent(
        "ann",
        profile(
            "{name: a, action: call_connector, connector: irs-990, endpoint: list_officers}", data_sources=["irs-990"]
        ),
    )
    assert "not in a shared folder" in office.call("ann").message


def test_the_analyst_follows_up_with_its_invokers_grants(office, lite):
    office.project.environ["WEIRKEEP_EMBEDDINGS"] = "off"
    open_restaurant(Watcher(office.project), lite)
    office.user("vi", "viewer")
    assert "may not read the rows" in office.call("vi", "analyst", {"question": "revenue"}).message
    users.set_grant(office.project, COMMAND_LINE, "vi", "wh", granted=True)
    first = office.call("vi", "analyst", {"question": "revenue"}).outputs["answer"]
    second = office.call("vi", "analyst", {"question": "and by city?", "conversation": [first["question"]]})
    assert sum(row[1] or 0 for row in second.outputs["answer"]["rows"]) == pytest.approx(first["rows"][0][0])
    assert "| Leeds" in second.reply
    unclear = office.call("vi", "analyst", {"question": "how is the weather?"})
    assert (unclear.status, unclear.outputs["answer"]["rows"], "measure" in unclear.reply) == ("succeeded", None, True)


def test_the_on_call_assistant_explains_with_no_model(office, lite):
    office.user("vi", "viewer")
    assert "No warehouse is connected" in office.call("vi", "on-call").reply
    watcher, clock = Watcher(office.project), office.project.clock
    for table, days in (("sales", 3), ("visits", 40)):
        lite.sql(f"CREATE TABLE {table} (id INTEGER, updated_at TIMESTAMP)")
        lite.sql(f"INSERT INTO {table} SELECT 1, {clock.ago(days=days)}")
    watcher.watch(lite.url, sla_minutes=60)
    watcher.scan()
    every = office.call("vi", "on-call")
    assert len(every.outputs["explanation"]["incident_ids"]) == 2
    assert all(part in every.reply for part in ("Likely cause", "What is failing", "What to do"))
    one = office.call("vi", "on-call", {"question": "What is wrong with visits?"})
    assert ("main.visits" in one.reply, "main.sales" in one.reply) == (True, False)
    assert office.call("vi", "on-call", {"question": "incident 2"}).outputs["explanation"]["incident_ids"] == ["inc_2"]
