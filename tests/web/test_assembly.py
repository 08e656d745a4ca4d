"""The Assembly Agent's routes, and its panel beside the composer."""

import html
import re

import pytest

from tests.support.agents import profile
from tests.support.assembling import done, proposes, workshop, workshop_of_module
from tests.support.composer import Composer
from tests.support.served import HOSTILE, served, words
from tests.web.test_browser import press, watched_page
from weirkeep.app.agents.directory import find_agent

__all__ = ["workshop", "workshop_of_module"]


@pytest.fixture(scope="module")
def site(workshop_of_module):
    with served(workshop_of_module.project) as found:
        yield found


def test_a_program_asks_refines_and_accepts(workshop, site):
    api = site.api("editor")
    first = api.post("/agent-assembly", json={"request": "the shop's orders"}).json()
    asked = {"request": "call it Tally", "pending": first["change"], "earlier": [first]}
    change = api.post("/agent-assembly", json=asked).json()["change"]
    assert api.get("/agents/tally").status_code == 404
    assert api.post("/agent-assembly/accept", json=change).json()["valid"]
    change = api.post("/agent-assembly?of=tally", json={"request": "as CSV"}).json()["change"]
    assert [api.post("/agent-assembly/accept?of=tally", json=change).status_code for _ in range(2)] == [200, 409]
    assert api.post("/agent-assembly", json={"request": " "}).json()["fields"][0]["field"] == "request"


def test_the_panel_reads_unsaved_fields_and_shows_a_models_words_as_text(workshop, site):
    def send(**fields):
        reply = page.person.post("/agent-assembly", data=page.values | fields)
        return reply, html.unescape(re.search(r'name="talk" value="(.*?)"', reply.text)[1])

    page = Composer(site.person("editor")).fill("name", value="Typed name")
    page.values["secret shop"] = "zzsecret"
    workshop.script(proposes(profile(name=HOSTILE)), done(HOSTILE, "connector shop echo"))
    reply, talk = send(request="Orders")
    sent = str(workshop.model.requests[0].body)
    assert ("Typed name" in sent, "zzsecret" in sent, "<script" in reply.text) == (True, False, False)
    assert f"Names it {HOSTILE}, @clerk." in words(reply)
    reply, talk = send(talk=talk, assembly="connector shop echo")
    assert ("Names it Typed name" in words(reply), "shop: orders" in words(reply).partition("Recommended")[0]) == (
        True,
        False,
    )
    reply, talk = send(talk=talk, assembly="discard")
    assert ("Discarded" in reply.text, "data-press" in send(talk=talk, assembly="accept")[0].text) == (True, False)
    assert "The request is empty" in words(send(talk="{")[0])


@pytest.mark.slow
def test_a_browser_accepts_a_change_and_tests_it(workshop, site):
    with watched_page(site.url) as page:
        page.goto(f"{site.url}/sign-in/link#{site.link('editor')}")
        page.wait_for_url(f"{site.url}/")
        page.goto(f"{site.url}/agents/new")
        for said in ("The shop's orders, and call it Helped", "take employer from firm.name"):
            page.get_by_label("Your request").fill(said)
            page.keyboard.press("Enter")
            page.locator(".said:visible", has_text=said).wait_for()
        page.get_by_label("Icon").fill("H")
        press(page, "Accept")
        page.get_by_text("The change is in the draft").wait_for()
        assert workshop.api.requests == []
        press(page, "Test")
        press(page, "Run the test")
        page.get_by_text("Firm 2").first.wait_for()
        press(page, "Save")
        page.get_by_text("@helped is saved").wait_for()
    assert find_agent(workshop.project, workshop.user("editor"), "helped").agent.profile.icon == "H"
