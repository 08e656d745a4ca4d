"""A project behind a real server on loopback, and the ways in which people and programs reach it."""

import html
import re
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx2
from websockets.sync.client import connect

from weirkeep.app import sessions, users
from weirkeep.app.project import Project
from weirkeep.app.response.pipeline import scan_and_respond
from weirkeep.core.actors import COMMAND_LINE, Access
from weirkeep.web.server import serving

HOSTILE = '<script>alert("x")</script>/../'


class Person(httpx2.Client):
    """Keeps cookies, and sends a form with the CSRF token of a page."""

    def csrf(self, page="/settings"):
        return re.search(r'name="_csrf" value="(\w+)"', self.get(page).text)[1]

    def submit(self, action, fields=None, page="/settings", **options):
        return self.post(action, data={"_csrf": self.csrf(page), "_form": action, **(fields or {})}, **options)

    def read(self, path):
        reply = self.get(path)
        assert reply.status_code == 200
        return words(reply)


def words(reply):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", reply.text)).split())


def crawl(person, most_alike=6, but=None):
    pages, waiting, alike = {}, ["/"], Counter()
    while waiting:
        path = waiting.pop()
        kind = re.sub(r"=[^&]*", "", path)
        if path != but and path not in pages and alike[kind] < most_alike:
            alike[kind] += 1
            pages[path] = reply = person.get(path)
            waiting += map(html.unescape, re.findall(r'<a [^>]*?href="(/[^"]*)"', reply.text))
    return pages


@dataclass
class Served:
    project: Project
    url: str
    closing: ExitStack

    def client(self, path="", **options):
        return self.closing.enter_context(
            Person(base_url=self.url + path, trust_env=False, timeout=60, verify=False, **options)
        )

    def token(self, role="administrator"):
        """Of the user who is named after the role."""
        return users.create_token(self.project, COMMAND_LINE, role, access=Access.of(role))[0]

    def api(self, role="administrator"):
        return self.client("/api/v1", headers={"Authorization": f"Bearer {self.token(role)}"})

    def link(self, role="administrator"):
        self.token(role)
        return sessions.create_link(self.project, COMMAND_LINE, role)

    def person(self, role="administrator"):
        person = self.client(follow_redirects=True)
        assert person.submit("/sign-in/link", {"link": self.link(role)}, "/sign-in/link").url.path == "/"
        return person

    def socket(self, path, **headers):
        return connect(self.url.replace("http", "ws") + path, additional_headers=headers, proxy=None)

    def scan(self):
        return scan_and_respond(self.project, COMMAND_LINE)


@contextmanager
def served(project):
    with serving(project, "127.0.0.1", 0) as url, ExitStack() as closing:
        yield Served(project, url, closing)


def fill_shop(lab, clock):
    """`orders` is loaded hourly and feeds two views, and one table has a name that would be markup."""
    name = HOSTILE.replace('"', '""')
    now = clock.ago()
    lab.sql(f"""
        CREATE TABLE orders (id integer, amount real, "<b>note" text, updated_at timestamp);
        WITH RECURSIVE hours(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM hours WHERE n < 24 * 30)
        INSERT INTO orders SELECT n, n % 7, 'x', datetime({now}, -n || ' hours') FROM hours;
        CREATE VIEW stg_orders AS SELECT * FROM orders;
        CREATE VIEW "{name}" AS SELECT id, amount AS "<i>total", "<b>note", updated_at FROM stg_orders;
        CREATE TABLE dim_guests (id integer, name text);
        INSERT INTO dim_guests VALUES (1, 'a');""")


def break_shop(site, watcher, lab, clock):
    """Leaves a stale source with all that is built from it as inc_1, and a new column as inc_2 and prop_1."""
    fill_shop(lab, clock)
    watcher.watch(lab.url)
    watcher.set("main.<script>*", checks=["schema", "freshness", "volume", "columns"])
    watcher.backfill(30)
    site.scan()
    clock.advance(hours=12)
    site.scan()
    lab.sql('ALTER TABLE dim_guests ADD COLUMN "<u>city" text')
    site.scan()
