"""A person's requests and starts have a rate."""

from datetime import timedelta

import anyio
import httpx2
import pytest
import sqlalchemy as sa

from tests.support.playbooks import ALLOW_LOOPBACK, FETCH, bench, shop_api, steps
from tests.support.served import served, words
from weirkeep.app import users
from weirkeep.app.rates import count_start
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import TooManyAttemptsError
from weirkeep.core.settings import Settings
from weirkeep.mcp.serving import http_app
from weirkeep.runtime.access.rates import RequestRate

__all__ = ["bench", "shop_api"]


def limit(bench, setting):
    bench.write("weirkeep.yaml", f"{ALLOW_LOOPBACK}\nconsole: {{{setting}}}\n")


def test_the_default_rates_refuse_only_what_is_past_them(bench):
    rate, clock, ann = RequestRate(), bench.project.clock, Actor("ann", Access.EDITOR)
    for most, attempt in [
        (12_000, lambda: rate.count("ann", Settings().console.most_requests_a_minute, clock())),
        (300, lambda: count_start(bench.project, ann)),
    ]:
        for _ in range(most):
            attempt()
        with pytest.raises(TooManyAttemptsError, match=f" {most:,} .* within a minute"):
            attempt()
        # A clock that is set back shuts nobody out.
        clock.advance(hours=-1)
        attempt()


def test_the_window_slides_and_refusals_do_not_lengthen_it(clock):
    rate, waits = RequestRate(), []
    for second in (0, 30, 40, 59, 60, 61, 90):
        try:
            waits.append(rate.count("ann", 2, clock() + timedelta(seconds=second)))
        except TooManyAttemptsError as error:
            waits.append(error.seconds)
    assert waits == [None, None, 20, 1, None, 29, None]


def test_counting_requests_writes_nothing(bench):
    """Nobody signs in here, since the first page goes on writing after it has been sent."""
    limit(bench, "most_requests_a_minute: 1")
    with served(bench.project) as site:
        api, statements = site.api(), []
        with bench.project.store.read() as transaction:
            sa.event.listen(transaction.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))
        assert [api.get("/executions").status_code for _ in range(2)] == [200, 429]
        assert {each.split()[0] for each in statements} == {"BEGIN", "SELECT"}


def test_requests_are_counted_by_person(bench):
    with served(bench.project) as site:
        person, api, other_token, other = site.person("editor"), site.api("editor"), site.api("editor"), site.api()
        limit(bench, "most_requests_a_minute: 2")
        bench.project.clock.advance(minutes=2)
        assert person.get("/executions").status_code == 200
        assert [each.get("/executions").status_code for each in (api, other)] == [200] * 2
        bench.project.clock.advance(seconds=15)
        refused = other_token.get("/executions")
        page = person.get("/executions")
        assert [(each.status_code, each.headers["Retry-After"]) for each in (refused, page)] == [(429, "45")] * 2
        assert refused.json()["code"] == "too_many_requests"
        assert "Try again in 45 seconds, or raise console.most_requests_a_minute" in words(page)
        bench.project.clock.advance(seconds=45)
        assert api.get("/executions").status_code == 200


def test_starts_are_counted_across_servers(bench):
    bench.define(steps(FETCH), "load")
    limit(bench, "most_starts_a_minute: 1")
    with served(bench.project) as one, served(bench.project) as two:
        done = one.api().post("/playbooks/load/run").json()
        api, person = two.api(), two.person()
        replies = [
            api.post("/playbooks/load/run"),
            api.post("/chat", json={"message": "Hello"}),
            api.post("/agent-assembly", json={"request": "Watch the orders"}),
            api.post(f"/executions/{done['execution_id']}/retry"),
            person.submit("/playbooks/load/run"),
            person.submit("/chat", {"message": "Hello"}),
            person.submit(f"/executions/{done['execution_id']}/retry"),
        ]
        assert [(each.status_code, each.headers.get("Retry-After")) for each in replies] == [(429, "60")] * 7
        assert len(api.get("/executions").json()) == 1
        assert two.api("editor").post("/playbooks/load/run").status_code == 200
        bench.project.clock.advance(minutes=1)
        assert api.post("/playbooks/load/run").status_code == 200


def test_the_mcp_server_has_the_rate_of_requests(bench):
    async def send(token):
        transport = httpx2.ASGITransport(http_app(bench.project, "127.0.0.1"))
        async with httpx2.AsyncClient(transport=transport, headers={"Authorization": f"Bearer {token}"}) as client:
            return [await client.get("http://127.0.0.1/nothing") for _ in range(2)]

    limit(bench, "most_requests_a_minute: 1")
    replies = anyio.run(send, users.create_token(bench.project, COMMAND_LINE, "ann", access=Access.VIEWER)[0])
    assert [(each.status_code, each.headers.get("Retry-After")) for each in replies] == [(404, None), (429, "60")]
