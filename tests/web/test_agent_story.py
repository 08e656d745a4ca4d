"""From an empty composer to a colleague's use of the agent, in real Chromium and with no YAML typed."""

import pytest
from playwright.sync_api import expect

from tests.support.agents import Office
from tests.support.api_server import ApiServer
from tests.support.playbooks import furnish
from tests.support.served import served
from tests.web.test_browser import go, press, watched_page

pytestmark = pytest.mark.slow


def sign_in(page, site, role):
    page.goto(f"{site.url}/sign-in/link#{site.link(role)}")
    page.wait_for_url(f"{site.url}/")


def add_step(page, **option):
    page.get_by_label("Step to add").select_option(**option)
    with page.expect_response(lambda response: response.request.method == "POST"):
        press(page, "Add step")
    expect(page.locator(".htmx-request, .htmx-settling")).to_have_count(0)


def build_and_test(page):
    go(page, "Agents")
    page.get_by_role("link", name="New agent").first.click()
    page.get_by_label("Name", exact=True).fill("Order desk")
    press(page, "Workflow Composer")
    add_step(page, label="shop: orders")
    add_step(page, value="approval")
    press(page, "Test")
    press(page, "Run the test")
    expect(page.locator("#tested")).to_contain_text("Larkspur Deli")
    press(page, "Save")
    expect(page.get_by_text("@order-desk is saved")).to_be_visible()


def mention(page):
    go(page, "Chat")
    page.get_by_label("Message", exact=True).press_sequentially("@ord")
    expect(page.get_by_role("option", name="Order desk")).to_be_visible()
    page.keyboard.press("Enter")
    page.keyboard.type("go")
    press(page, "Send")


def test_an_agent_is_built_called_approved_and_shared(tmp_path):
    with ApiServer() as source:
        office = Office(**vars(furnish(tmp_path, source)))
        with office.project, served(office.project) as site, watched_page(site.url) as page:
            office.user("editor"), office.user("viewer", "viewer")
            office.team("crew", "editor", "viewer")
            sign_in(page, site, "editor")
            build_and_test(page)

            mention(page)
            press(page, "Approve")
            expect(page.locator(".turn .written")).to_contain_text("Larkspur Deli")
            page.get_by_label("Journal of @order-desk").click()
            expect(page.locator("#results")).to_contain_text("3 records")

            go(page, "Agents")
            page.get_by_role("link", name="Order desk").first.click()
            press(page, "Share")
            expect(page.get_by_role("button", name="Unshare")).to_be_visible()
            press(page, "Sign out")

            sign_in(page, site, "viewer")
            mention(page)
            expect(page.get_by_text("It waits for its owner's decision")).to_be_visible()
            office.approve(office.user("editor"))
            expect(page.locator(".turn .written")).to_contain_text("Larkspur Deli")
