"""Who gets in."""

import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest
from fastapi.routing import iter_route_contexts
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.served import served, words
from weirkeep.app import sessions, users
from weirkeep.core.actors import COMMAND_LINE, ROLES
from weirkeep.core.errors import ConflictError
from weirkeep.runtime.access import passwords
from weirkeep.web.application import create_app
from weirkeep.web.site import Site

PASSWORD = "three plain words"
OPEN = {"GET /api/v1/health", "GET /sign-in", "POST /sign-in", "GET /sign-in/link", "POST /sign-in/link"}
# Written out here, and not read from the routes. Any other route is for viewers if it is a GET, and else for editors.
FOR_ADMINISTRATORS = r"""
    (POST|PATCH|DELETE)\ (/api/v1)?/connections(/\{\w+\}(/edit|/remove)?)?
  | \w+\ (/api/v1|/settings)/(users.*|doctor)
  | POST\ (/api/v1|/settings)/alerts/test | POST\ (/api/v1)?/workspace/monitor
  | POST\ /api/v1/playbooks | POST\ /playbook-templates/.*
"""
FOR_VIEWERS = r"""
    \w+\ (/api/v1|/settings)/tokens.* | POST\ /settings/password | POST\ /sign-out | POST\ /api/v1/lineage/parse
  | POST\ /api/v1/workspace/query | POST\ /notifications/seen
  | \w+\ /api/v1/chat.* | POST\ /chat(/\{\w+\}(/delete)?)? | POST\ /settings/timezone
  | POST\ /api/v1/semantic/(query|validate|context|ask) | POST\ /semantic/(ask|validate)
  | POST\ (/api/v1)?/teams/.*/(leave|files|posts?)
"""
FOR_EDITORS = r"""
    GET\ (/new-connector|/agents/new|/agents/.*/edit|/agent-tests/.*|/playbook-check
  | .*/connectors/\{\w+\}/(yaml|patch|edit))
"""


def least_role(route):
    if re.fullmatch(FOR_EDITORS, route, re.VERBOSE):
        return "editor"
    if re.fullmatch(FOR_ADMINISTRATORS, route, re.VERBOSE):
        return "administrator"
    return "viewer" if route.startswith("GET") or re.fullmatch(FOR_VIEWERS, route, re.VERBOSE) else "editor"


def every_route(project):
    routes = iter_route_contexts(create_app(Site(project)).routes)
    return sorted({f"{method} {each.path}" for each in routes for method in each.methods or () if method != "HEAD"})


def test_no_route_answers_without_the_right_role(shared):
    routes = [route for route in every_route(shared.project) if route not in OPEN]
    assert len(routes) > 100
    routes.sort(key=lambda route: route == "POST /sign-out")
    tokens = {role: {"Authorization": f"Bearer {shared.token(role)}"} for role in ROLES}
    people, nobody = {role: shared.person(role) for role in ROLES}, shared.client()
    csrf, wrong = {role: person.csrf() for role, person in people.items()}, []
    for route in routes:
        method, path = route.split()
        for_programs, path = path.startswith(("/api", "/metrics")), re.sub(r"\{\w+\}", "999", path)
        # A cookie is worth nothing to the API, and a token nothing to a page.
        strangers = [nobody.request(method, path), nobody.request(method, path, headers={"Authorization": "Bearer x"})]
        admin = people["administrator"]
        strangers += [
            admin.request(method, path)
            if for_programs
            else nobody.request(method, path, headers=tokens["administrator"])
        ]
        for reply in strangers:
            if not (
                reply.status_code == 401 if for_programs else reply.headers.get("location", "").startswith("/sign-in")
            ):
                wrong.append((route, "nobody", reply.status_code))
        for role in ROLES:
            if for_programs:
                reply = nobody.request(method, path, headers=tokens[role])
            else:
                form = {"_csrf": csrf[role]} if method == "POST" else None
                reply = people[role].request(method, path, data=form, follow_redirects=False)
            allowed = ROLES.index(role) >= ROLES.index(least_role(route))
            if reply.status_code in (401, 500) or (reply.status_code == 403) == allowed:
                wrong.append((route, role, reply.status_code))
    assert wrong == []


def test_every_form_needs_its_csrf_token(shared):
    person, other = shared.person(), shared.person()
    posts = [route[5:] for route in every_route(shared.project) if re.match("POST (?!/api)", route)]
    for token in ("", other.csrf()):
        replies = {path: person.post(re.sub(r"\{\w+\}", "999", path), data={"_csrf": token}) for path in posts}
        assert [path for path, reply in replies.items() if reply.status_code != 403] == []


def test_another_origin_or_host_is_refused(shared):
    person, api = shared.person(), shared.api()
    for origin in ("http://elsewhere.test", "null", "http://127.0.0.1:1"):
        assert person.submit("/settings/tokens", headers={"Origin": origin}).status_code == 403
        assert api.post("/tokens", json={}, headers={"Origin": origin}).status_code == 403
    assert api.post("/tokens", json={}, headers={"Origin": shared.url}).status_code == 200
    for path in ("/", "/sign-in", "/api/v1/health", "/static/base.css"):
        assert person.get(path, headers={"Host": "elsewhere.test"}).status_code == 421


def test_a_public_url_admits_its_host_and_makes_cookies_secure(site, tmp_path):
    public = {"Host": "watch.example.test"}
    assert site.client().get("/sign-in", headers=public).status_code == 421
    (tmp_path / "weirkeep.yaml").write_text("console: {url: 'https://watch.example.test/'}")
    assert "Secure" in site.client().get("/sign-in", headers=public).headers["set-cookie"]
    (tmp_path / "weirkeep.yaml").write_text("consol: {}")
    assert site.client().get("/sign-in", headers=public).status_code == 200
    assert "Did you mean 'console'?" in site.person().read("/")


def test_sockets_check_origin_and_caller(shared):
    cookie = "; ".join(f"{name}={value}" for name, value in shared.person("viewer").cookies.items())
    bearer = f"Bearer {shared.token('viewer')}"
    refused = [
        ("/events", {"Cookie": cookie}),
        ("/events", {"Cookie": cookie, "Origin": "http://elsewhere.test"}),
        ("/events", {"Origin": shared.url}),
        ("/api/v1/events", {"Cookie": cookie, "Origin": shared.url}),
        ("/api/v1/events", {"Authorization": bearer, "Origin": "http://elsewhere.test"}),
    ]
    for path, headers in refused:
        with pytest.raises(InvalidStatus, match="403"), shared.socket(path, **headers):
            pass
    with shared.socket("/events?after=0", Cookie=cookie, Origin=shared.url) as socket:
        assert "connection.added" in socket.recv(20)


def test_pages_carry_the_policy_and_cookies_their_flags(shared):
    client = shared.client()
    reply = client.submit("/sign-in/link", {"link": shared.link()}, "/sign-in/link")
    assert {"HttpOnly", "SameSite=lax"} <= set(reply.headers["set-cookie"].split("; "))
    for path in ("/", "/nowhere", "/api/v1/incidents"):
        policy = client.get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


def test_a_revoked_or_expired_token_stops_at_once(site, clock):
    api = site.api()
    lasting, brief = api.post("/tokens", json={}).json(), api.post("/tokens", json={"days": 1}).json()

    def status(token):
        return api.get("/me", headers={"Authorization": f"Bearer {token['token']}"}).status_code

    clock.advance(hours=25)
    assert (status(lasting), status(brief)) == (200, 401)
    assert site.api("editor").delete(f"/tokens/{lasting['id']}").status_code == 404
    assert site.api("editor").post("/tokens", json={"user": "administrator"}).status_code == 403
    with site.socket("/api/v1/events", Authorization=f"Bearer {lasting['token']}") as socket:
        api.delete(f"/tokens/{lasting['id']}")
        with pytest.raises(ConnectionClosed, match="1008"):
            socket.recv(20)
    assert status(lasting) == 401


def test_the_first_link_works_once_and_no_secret_is_stored(site, tmp_path):
    stale, link = (sessions.first_link(site.project, COMMAND_LINE) for _ in range(2))
    assert users.list_users(site.project, COMMAND_LINE) == []
    first, second = site.client(follow_redirects=True), site.client()
    assert second.submit("/sign-in/link", {"link": stale}, "/sign-in").status_code == 401
    assert "admin administrator" in words(first.submit("/sign-in/link", {"link": link}, "/sign-in"))
    assert "has been used" in words(second.submit("/sign-in/link", {"link": link}, "/sign-in"))
    assert "Your password is set" in words(first.submit("/settings/password", {"password": PASSWORD}))
    assert sessions.first_link(site.project, COMMAND_LINE) is None

    with closing(sqlite3.connect(tmp_path / ".weirkeep/state.db")) as state:
        secrets = [PASSWORD, link, site.token(), *first.cookies.values()]
        dump = "".join(state.iterdump())
    assert "$argon2id$" in dump
    assert [secret for secret in secrets if secret in dump] == []


def test_passwords_sessions_and_the_limit_on_guesses(site, clock):
    def attempt(password, name="Editor", after="/inbox"):
        client = site.client()
        return client, client.submit(
            f"/sign-in?next={quote(after, safe='')}", {"name": name, "password": password}, "/sign-in"
        )

    by_link = site.person("editor")
    assert attempt("")[1].status_code == 401
    assert 'aria-invalid="true"' in by_link.submit("/settings/password", {"password": "short"}).text
    sessions.set_password(site.project, COMMAND_LINE, "editor", PASSWORD)
    assert by_link.get("/").url.path == "/sign-in"

    person, reply = attempt(PASSWORD)
    assert reply.headers["location"] == "/inbox"
    assert attempt(PASSWORD, after="//elsewhere.test")[1].headers["location"] == "/"
    assert person.submit("/settings/password", {"current": "wrong", "password": PASSWORD * 2}).status_code == 422

    with ThreadPoolExecutor(3) as pool:
        statuses = sorted(pool.map(lambda _: attempt("a wrong guess")[1].status_code, range(6)))
    assert statuses == [401] * 4 + [429] * 2
    reply = attempt(PASSWORD)[1]
    assert (reply.status_code, reply.headers["retry-after"]) == (429, "900")
    assert 'value="Editor"' in reply.text
    assert PASSWORD not in reply.text
    clock.advance(minutes=15)
    assert attempt(PASSWORD)[1].status_code == 303

    by_link = site.person("editor")
    clock.advance(hours=2)
    assert by_link.submit("/settings/password", {"password": PASSWORD * 2}).status_code == 422

    clock.advance(days=14)
    assert person.get("/").status_code == 303


def test_a_new_password_ends_the_lockout(site):
    site.token("editor")
    for _ in range(5):
        with site.project.store.write() as transaction:
            passwords.count_attempt(transaction, "editor", "somewhere", site.project.clock())
    sessions.set_password(site.project, COMMAND_LINE, "editor", PASSWORD)
    assert sessions.sign_in(site.project, "editor", PASSWORD, "somewhere").user.name == "editor"


def test_signing_out_and_a_new_role_take_effect_at_once(site):
    person, api = site.person("editor"), site.api()
    assert api.patch("/users/editor", json={"role": "viewer"}).json()["role"] == "viewer"
    assert person.submit("/incidents/inc_1/acknowledge").status_code == 403
    thief = site.client(cookies=dict(person.cookies))
    assert thief.get("/").status_code == 200
    person.submit("/sign-out")
    assert thief.get("/").status_code == 303


@pytest.mark.parametrize("state", ["sqlite", "postgresql"])
def test_one_administrator_always_remains(state, watcher_with, postgres):
    project = watcher_with(
        **({"WEIRKEEP_DATABASE_URL": postgres.url(postgres.new_database())} if state != "sqlite" else {})
    ).project
    with served(project) as site:
        api = site.api()
        assert api.patch("/users/administrator", json={"role": "editor"}).status_code == 409
        assert api.post("/users", json={"name": "cli", "role": "editor"}).json()["fields"][0]["field"] == "name"
        api.post("/users", json={"name": "second", "role": "administrator"})

    def remove(name):
        try:
            return users.remove_user(project, COMMAND_LINE, name)
        except ConflictError:
            return None

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(remove, ["administrator", "second"])).count(None) == 1
    assert len(users.list_users(project, COMMAND_LINE)) == 1


def test_the_commands_for_users_and_tokens(cli, lite, monkeypatch):
    first, second = cli("token", "create", "ops", "--json").json, cli("token", "create", "bot", "--json").json
    assert (first["role"], second["role"]) == ("administrator", "viewer")
    assert "exists already, as viewer" in cli("token", "create", "bot", "--role", "editor").err
    assert "/sign-in/link#wk_" in cli("user", "add", "analyst", "--role", "editor", "--json").json["link"]
    cli("connect", "wh", lite.url)
    assert cli("user", "grant", "analyst", "wh", "--json").json["grants"] == ["wh"]
    cli("connection", "remove", "wh")
    cli("connect", "wh", lite.url)
    cli("token", "revoke", first["id"])
    assert [token["user"] for token in cli("token", "list", "--json").json] == ["bot"]
    cli("user", "remove", "bot")
    assert cli("token", "list", "--json").json == []
    assert [(u["name"], u["grants"]) for u in cli("user", "list", "--json").json] == [("ops", []), ("analyst", [])]
