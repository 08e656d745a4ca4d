"""Apprise's plugins, pointed at loopback servers."""

import logging
import socket
from email import message_from_bytes, policy

import pytest
import requests
from aiosmtpd.controller import Controller
from apprise.plugins import pagerduty
from apprise.plugins.email import NotifyEmail
from apprise.plugins.slack import NotifySlack

from tests.support.listening import self_signed
from tests.support.receiver import Receiver
from tests.support.servers import free_port
from weirkeep.app.alerts import try_destinations
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.runtime.alerts.channels.variables import expanded

SLACK = "https://hooks.slack.com/services/T000/B000/hunter2"
HOSTILE = "<!channel> <at>Ann</at> [click](https://evil.test) <b>&"
AS_TEXT = "<!channel> <at>Ann</at> [click](https[:]//evil.test) <b>&"
FOR_SLACK = "&lt;!channel&gt; &lt;at&gt;Ann&lt;/at&gt; [click](https[:]//evil.test) &lt;b&gt;&amp;"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch, receiver):
    look_up = socket.getaddrinfo

    def refuse_the_rest(host, *arguments, **options):
        assert host == "127.0.0.1"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", refuse_the_rest)
    monkeypatch.setenv("no_proxy", "*")
    for name in ("webhook_url", "workflow_trigger_url"):
        monkeypatch.setattr(NotifySlack, name, receiver.url)
    for region in ("us", "eu"):
        monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, region, f"{receiver.url}/{region}")


class Mailbox:
    def __init__(self):
        self.port, self.letters, self.refusals = free_port(), [], {}

    def url(self, to):
        return f"mailto://127.0.0.1:{self.port}?from=weirkeep@example.test&to={to}"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.letters.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


@pytest.fixture
def mailbox(monkeypatch):
    monkeypatch.setattr(socket, "getfqdn", lambda *_: "weirkeep.test")
    box = Mailbox()
    server = Controller(box, hostname="127.0.0.1", port=box.port)
    server.start()
    yield box
    server.stop()


@pytest.fixture
def tls_receiver(tmp_path):
    """Apprise reaches Teams over HTTPS only. The certificate is in `tls.pem`."""
    with Receiver(self_signed(tmp_path / "tls.pem")) as started:
        yield started


def test_slack_gets_escaped_plain_text_within_its_limits(desk_with, receiver):
    desk = desk_with({"slack": SLACK})
    desk.announce("opened", title=HOSTILE, body=HOSTILE)
    desk.announce("resolved", title="<" * 9000, body="<" * 9000)
    desk.deliver()
    opening, long = (
        [block["text"] for block in each.json["attachments"][0]["blocks"][:2]] for each in receiver.accepted
    )
    assert receiver.accepted[0].path == "/hook/T000/B000/hunter2"
    assert [(text["type"], text["text"]) for text in opening] == [("plain_text", FOR_SLACK)] * 2
    assert [text["text"] for text in long] == ["&lt;" * 37, "&lt;" * 749 + "…"]


def test_a_slack_workflow_gets_escaped_text_too(desk_with, receiver):
    desk = desk_with({"slack": "https://hooks.slack.com/triggers/T000/123/hunter2"})
    desk.announce("opened", title=HOSTILE, body=HOSTILE)
    desk.deliver()
    assert [request.json for request in receiver.accepted] == [{"text": f"{FOR_SLACK}: {FOR_SLACK}"}]


def test_teams_gets_text_runs_and_no_mentions_once_it_is_trusted(desk_with, tls_receiver, tmp_path, monkeypatch):
    desk = desk_with({"teams": f"workflows://127.0.0.1:{tls_receiver.port}/flow/hunter2"})
    desk.announce("opened", title=HOSTILE, body=f"{HOSTILE}\n\nSecond line")
    desk.announce("resolved", title="🔥" * 9000, body=("🔥" * 59 + "\n") * 9000)
    assert desk.deliver()[0].problem == "Its certificate is not trusted."
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "tls.pem"))
    desk.deliver()
    opening, long = tls_receiver.accepted
    card = opening.json["attachments"][0]["content"]
    runs = [(run["type"], run["text"]) for block in card["body"] for run in block["inlines"]]
    assert runs == [("TextRun", AS_TEXT), ("TextRun", AS_TEXT), ("TextRun", "Second line")]
    assert "entities" not in card["msteams"]
    assert len(long.body) < 28_000


def test_a_teams_url_is_taken_as_it_is_copied(desk_with, receiver, monkeypatch):
    url = "https://a.environment.api.powerplatform.com:443/powerautomate/automations/direct/workflows/ab12"
    url += "/triggers/manual/paths/invoke"
    asked, post = [], requests.post
    monkeypatch.setattr(requests, "post", lambda to, **options: asked.append(to) or post(receiver.url, **options))
    desk = desk_with({"teams": f"{url}?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=hunter-2_"})
    desk.announce("opened")
    desk.deliver()
    assert asked == [url]
    assert receiver.accepted[0].path == "/hook?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=hunter-2_"


def test_pagerduty_follows_a_thread_to_its_resolution(desk_with, receiver):
    desk = desk_with({"pagerduty": "${KEY}", "region": "eu"}, environ={"KEY": "hunter2"})
    desk.announce("opened", severity="medium")
    desk.announce("updated", severity="critical")
    desk.announce("resolved")
    desk.announce("opened", thread="inc_1/1")
    desk.deliver()
    events = [request.json for request in receiver.accepted]
    assert [(each["event_action"], each["dedup_key"], each.get("payload", {}).get("severity")) for each in events] == [
        ("trigger", "weirkeep/wh/inc_1/0", "warning"),
        ("trigger", "weirkeep/wh/inc_1/0", "critical"),
        ("resolve", "weirkeep/wh/inc_1/0", None),
        ("trigger", "weirkeep/wh/inc_1/1", "error"),
    ]
    assert {(request.path, request.json["routing_key"]) for request in receiver.accepted} == {("/hook/eu", "hunter2")}
    assert events[0]["payload"]["summary"] == "raw.orders is stale"
    assert events[0]["payload"]["custom_details"] == {"details": "It is 3 days old."}


def test_a_test_of_pagerduty_resolves_itself(desk_with, receiver):
    assert try_destinations(desk_with({"pagerduty": "key", "name": "pd"}).project, COMMAND_LINE) == {"pd": None}
    opening, end = (request.json for request in receiver.accepted)
    assert (opening["event_action"], end["event_action"], end["dedup_key"]) == (
        "trigger",
        "resolve",
        opening["dedup_key"],
    )


def test_mail_is_plain_text_with_no_header_from_the_warehouse(desk_with, mailbox):
    desk = desk_with({"email": mailbox.url("ann@example.test") + "&format=html"})
    desk.announce("opened", title="café\r\nBcc: eve@example.test =?utf-8?q?=0A?=", body=HOSTILE + "\x00\ud800")
    desk.deliver()
    [(recipients, letter)] = mailbox.letters
    assert (recipients, letter["bcc"], letter.get_content_type()) == (["ann@example.test"], None, "text/plain")
    assert letter["subject"] == "café Bcc: eve@example.test = ?utf-8?q?=0A?="
    assert letter.get_content().strip() == AS_TEXT


def test_every_service_gets_the_consoles_link_as_a_link(
    desk_with, receiver, tls_receiver, mailbox, tmp_path, monkeypatch
):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "tls.pem"))
    link = "https://console.example.test/incidents/inc_1"
    for destination in (
        {"slack": SLACK},
        {"pagerduty": "key"},
        {"teams": f"workflows://127.0.0.1:{tls_receiver.port}/flow/key"},
        {"email": mailbox.url("ann@example.test")},
    ):
        desk = desk_with(destination)
        desk.announce("opened", thread=str(destination), incident={"id": "inc_1", "url": link})
        desk.deliver()
    slack, pager, teams = (request.json for request in (*receiver.accepted, *tls_receiver.accepted))
    assert slack["attachments"][0]["blocks"][-1]["text"] == {"type": "mrkdwn", "text": f"<{link}|Open the incident>"}
    assert pager["links"] == [{"href": link}]
    assert teams["attachments"][0]["content"]["actions"][0]["url"] == link
    assert mailbox.letters[0][1].get_content().split()[-1] == link


def test_a_mail_password_may_hold_any_character():
    address = "mailtos://me:${PASSWORD}@smtp.example.test:587?from=me@example.test&to=ann@example.test"
    mail = NotifyEmail(**NotifyEmail.parse_url(expanded(address, {"PASSWORD": "a/b@c#d%41 +?"})))
    assert (mail.smtp_host, mail.secure_mode, mail.password) == ("smtp.example.test", "starttls", "a/b@c#d%41 +?")


def test_a_busy_mail_server_gets_it_later(desk_with, mailbox, clock):
    desk = desk_with({"email": mailbox.url("ann@example.test")})
    mailbox.refusals = {"ann@example.test": "451 Try later"}
    desk.announce("opened")
    desk.deliver()
    clock.advance(days=1)
    [tally] = desk.deliver()
    assert (tally.waiting, tally.problem) == (1, "The mail server answered 451.")
    mailbox.refusals = {}
    assert desk.deliver()[0].delivered == 1


def test_one_unknown_recipient_is_reported_and_brings_the_others_no_repeats(desk_with, mailbox):
    desk = desk_with({"email": mailbox.url("ann@example.test,gone@example.test"), "name": "mail"})
    mailbox.refusals = {"gone@example.test": "550 No such user"}
    desk.announce("opened")
    desk.deliver()
    desk.deliver()
    problem = "Not every recipient got it. The mail server answered 550."
    assert [recipients for recipients, _ in mailbox.letters] == [["ann@example.test"]]
    assert desk.timeline == [("inc_1", f"Sent the opening to mail. {problem}")]
    assert problem in desk.notices[0]


@pytest.mark.parametrize("destination", [{"slack": SLACK}, {"pagerduty": "hunter2"}])
def test_failures_are_explained_without_the_secret(desk_with, receiver, other, caplog, destination):
    caplog.set_level(logging.DEBUG)
    desk, problems = desk_with(destination), []
    desk.announce("opened")
    receiver.reply_headers = {"location": other.url}
    for status in (404, 307):
        receiver.status = status
        problems.append(desk.deliver()[0].problem)
    receiver.dripping = True
    problems.append(desk_with({**destination, "timeout_seconds": 0.2}).deliver()[0].problem)
    receiver.stop()
    problems.append(desk.deliver()[0].problem)
    assert problems == [
        "It answered 404 Not Found.",
        "It answered 307 Temporary Redirect, and redirects are not followed.",
        "It did not answer in time.",
        "It refused the connection.",
    ]
    assert other.requests == []
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize("kind", ["slack", "teams", "email"])
def test_a_url_of_another_service_is_explained(desk_with, receiver, kind):
    desk = desk_with({kind: "${URL}", "name": "ops"}, environ={"URL": receiver.url})
    assert try_destinations(desk.project, COMMAND_LINE)["ops"].startswith("Its URL is not one for ")
    assert receiver.requests == []
