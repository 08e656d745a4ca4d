"""A newcomer's first day, in real Chromium and against `weirkeep serve`."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser_page, find_chromium
from tests.support.served import HOSTILE, break_shop, fill_shop, served
from tests.support.servers import free_port
from tests.support.watching import MovingClock
from weirkeep.core.clock import system_clock

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)
PAGES = ("/", "/incidents/inc_1", "/inbox/prop_1", "/tables", "/lineage", "/connections/shop/discover", "/audit")
PAGES += ("/connections/shop", "/connections/shop/table?name=main.orders", "/settings/users", "/settings/api")


@contextmanager
def serve(folder):
    command = [sys.executable, "-m", "weirkeep", "serve", "--port", str(free_port()), "--json"]
    # Only a terminal is shown the link.
    screen, terminal = os.openpty()
    with (
        os.fdopen(screen) as shown,
        subprocess.Popen(command, cwd=folder, stdout=terminal, stderr=subprocess.PIPE, text=True) as server,
    ):
        os.close(terminal)
        try:
            yield json.loads(shown.readline())
        finally:
            server.terminate()
        assert (server.wait(30), "Traceback" in server.stderr.read()) == (0, False)


@contextmanager
def watched_page(url):
    """Fails on anything in the browser's console, any dialog, and any request that goes elsewhere."""
    troubles = []
    with browser_page(find_chromium()) as page:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.on("console", lambda message: message.type in ("error", "warning") and troubles.append(message.text))
        page.on("pageerror", troubles.append)
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(url) or troubles.append(request.url))
        yield page
    assert troubles == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def go(page, section):
    with page.expect_navigation(wait_until="load"):
        page.locator("#navigation").get_by_role("link", name=section).click()


def sign_in(page, link):
    page.goto(link)
    page.get_by_role("link", name="Choose a password").click()
    page.get_by_label("New password").fill("three plain words")
    press(page, "Set password")
    expect(page.get_by_role("status")).to_contain_text("Your password is set")
    press(page, "Sign out")
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.type("admin")
    page.keyboard.press("Tab")
    page.keyboard.type("three plain words\n")


def connect_and_enrol(page, lab):
    page.get_by_role("link", name="Add a connection").click()
    page.get_by_label("Name", exact=True).fill("shop")
    page.get_by_label("URL").fill(lab.url)
    press(page, "Test and add")
    expect(page.locator("[data-ticked]")).to_have_text("4 selected.")
    page.get_by_label("SLA of main.orders").fill("3h")
    page.get_by_label("Tick all that are shown").uncheck()
    page.get_by_label("Filter by name").fill("orders")
    page.get_by_label("Tick all that are shown").check()
    page.get_by_label("Filter by name").fill("script")
    page.get_by_label("Tick all that are shown").check()
    expect(page.locator("[data-ticked]")).to_have_text("3 selected, 2 of them filtered out.")
    press(page, "Enroll Selected")
    expect(page.get_by_role("status")).to_contain_text("Enrolled 3 tables.")


def answer_the_incident(page):
    go(page, "Incidents")
    page.get_by_role("link", name="main.orders").first.click()
    expect(page.get_by_role("heading", name="Root cause: main.orders")).to_be_visible()
    expect(page.locator(".graph .node .name")).to_contain_text(["orders", "stg_orders", HOSTILE[:12]])
    press(page, "Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert '"main"."orders"' in page.evaluate("navigator.clipboard.readText()")
    for button, said in (("Acknowledge", "Acknowledged"), ("Assign", "Assigned to admin"), ("Snooze", "Snoozed")):
        press(page, button)
        expect(page.get_by_role("status")).to_contain_text(said)


def follow_the_lineage(page, url):
    page.goto(f"{url}/lineage?table=main.v5")
    expect(page.locator(".node")).to_have_count(4)
    page.get_by_role("link", name="Show 1 more upstream of main.v2").click()
    expect(page.locator(".node")).to_have_count(5)
    for _ in range(3):
        press(page, "Zoom in")
    viewport = page.locator(".viewport")
    box, before = viewport.bounding_box(), viewport.evaluate("element => element.scrollLeft")
    page.mouse.move(box["x"] + 300, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 20)
    page.mouse.up()
    assert viewport.evaluate("element => element.scrollLeft") == pytest.approx(before + 100, abs=1)
    page.get_by_role("navigation", name="Columns").get_by_role("link", name="amount").click()
    expect(page.locator(".node .about")).to_contain_text(["main.orders", "main.v1", "main.v5"])


def test_from_signing_in_to_an_approval(tmp_path, lite, cli):
    fill_shop(lite, MovingClock(system_clock()))
    with serve(tmp_path) as printed, watched_page(url := printed["console"]) as page:
        sign_in(page, printed["sign_in"])
        connect_and_enrol(page, lite)
        slas = {table["table"]: table["sla_minutes"] for table in cli("table", "list", "--json").json}
        assert slas == {"orders": 180, "stg_orders": None, HOSTILE: None}

        lite.sql("UPDATE orders SET updated_at = datetime(updated_at, '-2 days')")
        press(page, "Scan now")
        expect(page.get_by_role("status")).to_contain_text("3 failed")
        answer_the_incident(page)

        go(page, "Connections")
        lite.sql(
            "".join(
                f"CREATE VIEW v{n} AS SELECT amount FROM {f'v{n - 1}' if n > 1 else 'orders'};" for n in range(1, 6)
            )
        )
        lite.sql("ALTER TABLE orders ADD COLUMN city text")
        cli("deltas", "shop")
        expect(page.get_by_role("link", name="5 new", exact=True)).to_be_visible()
        expect(page.locator("#to-connections .count")).to_contain_text("5")
        cli("dismiss", "shop", "*")
        go(page, "Inbox")
        cli("scan")
        expect(page.locator("#to-inbox .count")).to_contain_text("2")
        page.get_by_role("alert").get_by_role("link", name="Reload").click()
        proposal = page.get_by_role("article").filter(has_text="schema of main.orders")
        expect(proposal.locator(".diff")).to_have_text("+city TEXT")
        press(proposal, "Approve")
        expect(page.get_by_role("status")).to_contain_text("is verified")
        assert [override["proposal"]["decided_by"] for override in cli("overrides", "--json").json] == ["admin"]

        go(page, "Tables")
        page.keyboard.press("/")
        page.keyboard.type("script")
        expect(page.locator("tbody strong")).to_have_text([f'main."{HOSTILE.replace(chr(34), chr(34) * 2)}"'])
        follow_the_lineage(page, url)

        press(page, "Light or dark")
        page.set_viewport_size({"width": 360, "height": 700})
        for path in PAGES:
            assert page.goto(url + path).status == 200
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(14, 20, 23)"
        press(page, "Menu")
        expect(page.locator("#to-inbox")).to_be_visible()


def test_a_live_page_keeps_the_focus_and_says_when_it_has_lost_the_server(watcher, lite, clock):
    with browser_page(find_chromium()) as page:
        with served(watcher.project) as site:
            break_shop(site, watcher, lite, clock)
            page.goto(f"{site.url}/sign-in/link#{site.link()}")
            page.get_by_role("link", name="Waiting for you").focus()
            site.api().post("/incidents/inc_1/assign", json={"assignee": "administrator"})
            expect(page.locator(":focus")).to_contain_text("1 incident")
        expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
