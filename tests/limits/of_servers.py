"""Past the limits on what people type, on requests to Weirkeep, and on other servers' answers."""

from contextlib import ExitStack
from functools import cache
from itertools import count

import anyio
import httpx2
from websockets import ConnectionClosed

from tests.limits.table import case, past
from tests.support.api_server import Answer, redirect
from tests.support.connectors import Source
from tests.support.model_server import ModelServer, Response
from tests.support.served import served, words
from tests.support.warehouses import sqlite_lab
from tests.support.watching import Watcher
from weirkeep.app import sessions
from weirkeep.app.assembly.assembling import Wish, suggest
from weirkeep.app.connectors.credentials import set_credential
from weirkeep.app.connectors.web_tools import Fetch, web_tools
from weirkeep.app.teams.threads import write_post
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import NotSignedInError
from weirkeep.llm.client import open_client
from weirkeep.llm.gateway import Gateway
from weirkeep.mcp.serving import http_app

closing = ExitStack()


@cache
def site(project):
    return closing.enter_context(served(project))


def post(desk, thread, text):
    desk.user("ann")
    desk.team("sales", "ann")
    return write_post(desk.project, desk.user("ann"), "sales", thread, text)


def guess(desk, attempts):
    """Each is a name and an address."""
    desk.project.clock.advance(days=1)
    for name, address in attempts:
        try:
            sessions.sign_in(desk.project, name, "wrong", address)
        except NotSignedInError:
            continue


def called(desk, *answers, connection=None, **endpoint):
    source = Source(desk.project, desk.api)
    desk.api.on("/items", *answers)
    source.define({"retries": 1} | (connection or {}), **endpoint)
    return source.call()


def answer_of(reply):
    return f"{reply.status_code}: {words(reply)}"


past("MESSAGE_CHARACTERS", "chat", lambda desk, n: desk.say("ann", "a" * n))
past("ASSEMBLY_REQUEST_CHARACTERS", "wish", lambda desk, n: suggest(desk.project, COMMAND_LINE, Wish("a" * n)))
past("POST_CHARACTERS", "team", lambda desk, n: post(desk, "It", "a" * n))
past("TITLE_CHARACTERS", "team", lambda desk, n: post(desk, "a" * n, "It"))
past("PASSWORD_CHARACTERS", "set", lambda d, n: sessions.set_password(d.project, COMMAND_LINE, "ann", "a" * n))
past("SIGN_IN_MINUTES", "guesses", lambda desk, n: guess(desk, [("ann", "here")] * 100))
past("SIGN_INS_BY_PAIR", "guesses", lambda desk, n: guess(desk, [("ann", "here")] * n))
past("SIGN_INS_BY_NAME", "guesses", lambda desk, n: guess(desk, [("ann", f"at {at}") for at in range(n)]))
past("SIGN_INS_BY_ADDRESS", "guesses", lambda desk, n: guess(desk, [(f"user{at}", "here") for at in range(n)]))
past("REDIRECTS", "circle", lambda desk, n: called(desk, redirect("/items")))
past("JSON_DEPTH", "answer", lambda desk, n: called(desk, b"[" * (n + 1) + b"]" * (n + 1)))
past("GRAPHQL_TOKENS", "query", lambda desk, n: called(desk, kind="graphql", query="{" + "a " * n + "}"))


@case("NOTE_CHARACTERS")
def signal(desk, n):
    Watcher(desk.project).connect(sqlite_lab(desk.project.root / "shop.sqlite").url)
    return answer_of(
        site(desk.project).api().post("/signals", json={"connection": "wh", "origin": "a", "text": "a" * n})
    )


@case("SECRET_CHARACTERS")
def credential(desk, n):
    Source(desk.project, desk.api).define({"auth": {"type": "bearer"}}, name="signed")
    return set_credential(desk.project, COMMAND_LINE, "signed", "a" * n)


@case("JSON_DEPTH")
def body(desk, n):
    deep = b"[" * n + b"]" * n
    return answer_of(site(desk.project).api().post("/signals", content=deep))


@case("DOCUMENT_BYTES")
def upload(desk, n):
    """It is over `console.most_body_bytes`, which does not hold for uploads."""
    return answer_of(site(desk.project).api().post("/teams/sales/files", json={"name": "a.md", "text": "a" * n}))


@case("DOCUMENT_BYTES", says="413: .* 2,000,000 bytes")
def body_that_is_no_upload(desk, n):
    return answer_of(site(desk.project).api().post("/signals", content=b" " * 2_000_001))


@case("FORM_FIELDS")
def form(desk, n):
    reply = site(desk.project).client().post("/sign-in", data=dict.fromkeys(map(str, range(n)), "a"))
    return answer_of(reply)


@case("SOCKET_MESSAGE_BYTES", says="1009 .* 1024 bytes")
def message(desk, n):
    with site(desk.project).socket("/api/v1/events", Authorization=f"Bearer {site(desk.project).token()}") as socket:
        socket.send("a" * n)
        try:
            while True:
                socket.recv(60)
        except ConnectionClosed as closed:
            return closed


@case("MCP_BODY_BYTES", says="413")
def call_of_a_tool(desk, n):
    async def send():
        transport = httpx2.ASGITransport(http_app(desk.project, "127.0.0.1"))
        async with httpx2.AsyncClient(transport=transport, headers=headers) as client:
            return answer_of(await client.post("http://127.0.0.1/mcp", content=b" " * n))

    headers = {"Authorization": f"Bearer {site(desk.project).token()}", "Content-Type": "application/json"}
    return anyio.run(send)


@case("EMPTY_PAGES")
def cursors_without_end(desk, n):
    numbers, paging = count(), {"type": "cursor", "cursor_param": "after", "cursor_path": "next"}
    return called(desk, lambda _: {"items": [], "next": f"c{next(numbers)}"}, results_path="items", pagination=paging)


@case("RATE_WAIT_SECONDS", says="left alone for 5 minutes")
def retry_after(desk, n):
    return called(desk, Answer(status=429, headers={"Retry-After": n}))


@case("CRAWL_DELAY_SECONDS")
def robots(desk, n):
    desk.api.on("/robots.txt", f"User-agent: *\nCrawl-delay: {n}".encode())
    return called(desk, "<p>a</p>", kind="web_scraper", extraction={"type": "html_table"})


@case("FETCHED_PAGE_BYTES")
def page(desk, n):
    desk.api.on("/robots.txt", b"")
    desk.api.on("/page", Answer("<p>a</p>", headers={"Content-Length": n}))
    return web_tools(desk.project)[1].run(Fetch(url=f"{desk.api.url}/page"))


@case("MODEL_REPLY_BYTES")
def reply(_, n):
    with ModelServer(then=Response("x" * n)) as server:
        return Gateway(open_client(server.settings()), server.settings()).ask([{"role": "user", "content": "Hi"}])
