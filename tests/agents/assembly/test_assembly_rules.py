"""The Assembly Agent with no model."""

import pytest

from tests.support.agents import profile
from tests.support.playbooks import FETCH
from weirkeep.agents.composing.editing import data_of
from weirkeep.app.agents.directory import usable_agents
from weirkeep.app.assembly.accepting import accept
from weirkeep.app.assembly.offers import Offers
from weirkeep.app.chat.people import zone_or_utc
from weirkeep.app.connectors.editing import save_connector
from weirkeep.core.errors import ConflictError, WeirkeepError


@pytest.mark.parametrize(
    ("said", "nearest", "needs"),
    [
        (
            "I want to look up campaign contributions",
            "openfec: search_contributions",
            ["credential", "contributor_name"],
        ),
        ("I need to investigate nonprofits", "@nonprofit-investigator", ["data/irs-990", "credential", "entity_name"]),
        ("research a question on the web", "@researcher", ["query", "model.name", "searxng_url"]),
    ],
)
def test_the_nearest_template_is_drafted_and_asks_for_what_it_needs(workshop, said, nearest, needs):
    found = workshop.ask(said)
    assert (found.by, found.recommended[0].title, bool(found.change)) == ("rules", nearest, True)
    assert [word in need for word, need in zip(needs, found.needs, strict=True)] == [True] * len(needs)


def test_every_template_gives_a_valid_agent(workshop):
    """One endpoint stands for its connector."""
    keys = {each.id: each.key for each, _ in Offers(workshop.project, workshop.user("ann")).templates}.values()
    assert len(keys) > 10
    assert [(key, found.message) for key in keys if not (found := workshop.ask("this", template=key)).change] == []


def test_nothing_is_drafted_from_what_is_far_or_writes(workshop):
    far, writing = workshop.ask("the weather in Lisbon"), workshop.ask("ship an order")
    assert (far.change, far.recommended, writing.change, writing.recommended[0].writes) == (None, [], None, True)
    chosen = workshop.ask("ship an order", template=writing.recommended[0].key)
    assert f"Can WRITE to {workshop.api.url} (shop: ship)." in chosen.change.summary


def test_a_draft_is_refined_accepted_and_run(workshop):
    shop = (workshop.project.root / "connectors/shop.yaml").read_text()
    change = None
    for said in (
        "List the shop's orders in a table, and call it Ledger",
        "The results don't include the employer",
        "take employer from firm.name",
        "set buyer to Quayside and run it every Monday at 8",
    ):
        change = workshop.ask(said, pending=change, zone=zone_or_utc("Asia/Tokyo")).change
    assert change.summary[1:3] == [
        "Adds your own connector shop-copy, a copy of shop.",
        "Adds employer (orders) to the results.",
    ]
    assert data_of(change.yaml)["playbook"]["schedule"] == {"cron": "0 8 * * 1", "timezone": "Asia/Tokyo"}
    ann = workshop.user("ann")
    assert (workshop.api.requests, [e for e in usable_agents(workshop.project, ann) if e.is_own]) == ([], [])

    accept(workshop.project, ann, change, None)
    assert workshop.call("ann", "ledger").status == "succeeded"
    assert workshop.kept("employer", "ledger", ann) == ["Firm 1", "Firm 2", "Firm 3"]
    assert workshop.asked("/orders")[0].query == {"buyer": "Quayside"}
    assert (workshop.project.root / "connectors/shop.yaml").read_text() == shop

    later = workshop.ask("stop the schedule, and also include the city", of="ledger").change
    assert [(each.id, each.based_on) for each in later.connectors] == [("shop-copy", 1)]
    assert "schedule" not in data_of(later.yaml)["playbook"]
    save_connector(workshop.project, ann, change.connectors[0].yaml + "description: Mine\n")
    with pytest.raises(ConflictError, match="connector"):
        accept(workshop.project, ann, later, "ledger")
    workshop.edit("ann", change.yaml + "icon: L\n", "ledger")
    with pytest.raises(ConflictError, match="@ledger"):
        accept(workshop.project, ann, later, "ledger")


@pytest.mark.parametrize(
    ("said", "start"),
    [("watch the shop's orders", "monitor_config"), ("whenever there are new orders, every hour", "schedule")],
)
def test_what_is_to_be_watched_gives_each_record_once(workshop, said, start):
    change = workshop.ask(said, text=f"handle: {start[:5]}\n").change
    assert {"monitor_config", "schedule"} & data_of(change.yaml)["playbook"].keys() == {start}
    accept(workshop.project, workshop.user("ann"), change, None)
    assert [workshop.call("ann", start[:5]).steps[0].count for _ in range(2)] == [3, 0]


@pytest.mark.parametrize(
    ("said", "text", "told"),
    [
        ("shop orders over $100, sorted by total", "", 'I left out "over $100", "sorted by total"'),
        ("watch it", profile("{name: note, action: write_journal_entry, text: Hi}"), "I added no watching"),
        ("the results don't include the totals", profile(), "gives it already, as total."),
    ],
)
def test_what_it_does_not_do_is_said(workshop, said, text, told):
    assert told in workshop.ask(said, text=text).message


def test_a_wrongly_guessed_field_is_shown_where_the_source_has_it(workshop):
    change = workshop.ask("the firm name is missing", who="cy", text=profile()).change
    accept(workshop.project, workshop.user("cy"), change, None)
    assert workshop.call("cy").steps[0].notes[-1] == "The source also has firm.name."


def test_a_field_that_a_step_drops_is_kept_and_comments_stay(workshop):
    select = "{name: few, action: transform_data, input_key: orders, operations: [{type: select, fields: [id]}]}"
    text = "# Mine\n" + profile(FETCH, select)
    change = workshop.ask("the buyer is missing", text=text).change
    assert (change.yaml, change.connectors) == (text.replace("[id]", "[id, buyer]"), [])


def test_a_source_is_added_once_and_what_would_have_to_ask_is_not_scheduled(workshop):
    found = workshop.ask("also add the shop's orders or echo", text=profile())
    assert [step["endpoint"] for step in data_of(found.change.yaml)["playbook"]["steps"]] == ["orders", "echo"]
    again = workshop.ask("every day", text=profile(), pending=found.change)
    assert ("nobody would be there to give text" in again.message, again.change.yaml) == (True, found.change.yaml)


def test_an_agent_with_no_steps_is_refined_as_it_is(workshop):
    change = workshop.ask("notify me", text="handle: asker\n").change
    assert data_of(change.yaml) == {"handle": "asker", "output_config": {"destinations": [{"type": "notification"}]}}


def test_of_several_sources_it_asks_which_has_the_field(workshop):
    text = profile(FETCH, "{name: more, action: openfec_search_committees}", data_sources=["shop", "openfec"])
    assert "Which should give it: orders" in workshop.ask("the city is missing", text=text).message
    change = workshop.ask("add the city field to search_committees", text=text).change
    assert data_of(change.yaml)["playbook"]["steps"][1]["action"] == "openfec_copy_search_committees"


@pytest.mark.parametrize(
    "text",
    [
        "a: [",
        "- 1",
        "name: [x]\nplaybook: 7\noutput_config: chat\ndata_sources: 3",
        "playbook: {steps: [3, {action: nope}], inputs: 4, schedule: []}\noutput_config: {destinations: chat}",
        "playbook: gone",
    ],
)
def test_a_broken_draft_gets_an_error_or_its_problems_and_no_change(workshop, text):
    for said in ("shop orders as csv every day, set buyer to A", "the city is missing", "also add echo"):
        try:
            assert workshop.ask(said, text=text).change is None
        except WeirkeepError as error:
            assert error.cause


def test_the_command_shows_a_change_and_saves_it_when_told(cli, tmp_path):
    (tmp_path / "weirkeep.yaml").write_text("{}")
    shown = cli("agent", "assemble", "explain", "incidents")
    assert ("+handle: my-on-call-assistant" in shown.out, "Nothing was saved" in shown.out) == (True, True)
    saved = cli("agent", "assemble", "explain incidents", "--accept", "--json").json["saved"]
    assert (saved["handle"], saved["revision"]) == ("my-on-call-assistant", 1)
    assert "revision 2" in cli("agent", "assemble", "notify me", "--agent", saved["handle"], "--accept").out
    assert cli("agent", "assemble", "bake a cake").status == 2
    assert "is built in" in cli("agent", "assemble", "notify me", "--agent", "on-call").err
