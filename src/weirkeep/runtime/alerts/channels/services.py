"""Slack, Teams, e-mail and PagerDuty, through apprise. Each gets the text in a form that it does not read as markup."""

import html
import logging
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from apprise import AppriseAsset, NotifyFormat, NotifyType
from apprise.plugins.email import NotifyEmail
from apprise.plugins.pagerduty import NotifyPagerDuty
from apprise.plugins.slack import NotifySlack
from apprise.plugins.workflows import NotifyWorkflows

from weirkeep.core.alert_settings import Destination
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.logs import withheld_records
from weirkeep.core.records import Severity
from weirkeep.core.wording import clipped
from weirkeep.http.calls import call_within
from weirkeep.runtime.alerts.channels.diagnosis import failure_in_log
from weirkeep.runtime.alerts.failures import Failure
from weirkeep.runtime.alerts.messages import RESOLVED, Notification

_MOST_SLACK_BODY = 3000
# These keep a card under the size that Teams takes, even if every character needs escaping.
_MOST_TEAMS_BODY, _MOST_TEAMS_LINES = 1800, 30
_PAGERDUTY_SEVERITIES = dict(zip(Severity, ("info", "warning", "error", "critical"), strict=True))


class _Letter(NamedTuple):
    # Apprise's plugins are only partly annotated.
    plugin: Any
    title: str
    body: str


def notify(destination: Destination, address: str, notification: Notification) -> Failure | None:
    # Apprise tells why it failed only by logging. None of that reaches a handler.
    logging.getLogger("apprise").setLevel(logging.DEBUG)
    seconds = destination.timeout_seconds

    def attempt() -> Failure | None:
        plugin, title, body = _WRITERS[destination.kind](destination, address, notification)
        plugin.redirects, plugin.socket_connect_timeout, plugin.socket_read_timeout = False, seconds, seconds
        # Not `notify`, which would convert the text between formats.
        sent = plugin.send(body=body, title=title, notify_type=_tone(notification), body_format=NotifyFormat.TEXT)
        return None if sent else failure_in_log(withheld_records())

    return call_within(seconds, attempt)


def _slack(_: Destination, address: str, notification: Notification) -> _Letter:
    title, body = _texts(notification)
    plugin = _plugin(_LinkingSlack, address, use_blocks=True, template=None)
    plugin.link, plugin.about = notification.incident.get("url"), notification.about
    # Apprise escapes the title only where it becomes a header block, which a workflow's message has not.
    title = html.escape(title, quote=False) if plugin.workflow_path else title
    body = re.sub("&[a-z]*…$", "…", clipped(html.escape(body, quote=False), _MOST_SLACK_BODY))
    return _Letter(plugin, title, body)


def _teams(_: Destination, address: str, notification: Notification) -> _Letter:
    title, body = _texts(notification)
    plugin = _plugin(_PlainCard, address, template=None)
    plugin.link, plugin.about = notification.incident.get("url"), notification.about
    return _Letter(plugin, title, clipped(body, _MOST_TEAMS_BODY))


def _email(_: Destination, address: str, notification: Notification) -> _Letter:
    title, body = _texts(notification)
    body = "\n".join(filter(None, (body, notification.incident.get("url"))))
    # In a header, =? starts an encoded word, which could decode to anything.
    return _Letter(_plugin(NotifyEmail, address, format="text"), title.replace("=?", "= ?"), body)


def _pagerduty(destination: Destination, key: str, notification: Notification) -> _Letter:
    title, body = _texts(notification)
    plugin = NotifyPagerDuty(
        # Apprise insists on an API key, but events are authorised by the integration key alone.
        apikey="unused",
        integrationkey=key,
        region_name=destination.region,
        action="resolve" if notification.event == RESOLVED else "trigger",
        dedup=f"weirkeep/{notification.connection}/{notification.thread}",
        severity=_PAGERDUTY_SEVERITIES[notification.severity],
        source="Weirkeep",
        component=notification.connection,
        details={"details": body},
        click=notification.incident.get("url"),
        include_image=False,
        asset=_asset(),
    )
    return _Letter(plugin, "", title)


_WRITERS: dict[str, Callable[[Destination, str, Notification], _Letter]] = {
    "slack": _slack,
    "teams": _teams,
    "email": _email,
    "pagerduty": _pagerduty,
}


class _LinkingSlack(NotifySlack):
    """The alert's own blocks are plain text, in which nothing is a link."""

    link: str | None = None
    about = "incident"

    def _send(self, url: str, payload: Any, *others: Any, **options: Any) -> Any:
        if self.link and "attachments" in payload:
            block = {"type": "section", "text": {"type": "mrkdwn", "text": f"<{self.link}|Open the {self.about}>"}}
            payload["attachments"][0]["blocks"].append(block)
        elif self.link and "text" in payload:
            payload["text"] += f"\n{self.link}"
        return super()._send(url, payload, *others, **options)  # type: ignore[no-untyped-call]


class _PlainCard(NotifyWorkflows):
    """Apprise's own card holds text blocks, in which Teams reads Markdown and mentions. In text runs it does not."""

    link: str | None = None
    about = "incident"

    def gen_payload(self, body: str, title: str = "", notify_type: Any = None, **kwargs: Any) -> Any:
        payload = super().gen_payload("")  # type: ignore[no-untyped-call]
        lines = [line for line in body.split("\n", _MOST_TEAMS_LINES) if line.strip()]
        runs = [{"text": title, "weight": "Bolder"}, *({"text": line} for line in lines)]
        blocks = [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", **run}]} for run in runs]
        payload["attachments"][0]["content"]["body"] = blocks
        if self.link:
            button = {"type": "Action.OpenUrl", "title": f"Open the {self.about}", "url": self.link}
            payload["attachments"][0]["content"]["actions"] = [button]
        return payload


def _plugin(kind: Any, address: str, **fixed: object) -> Any:
    try:
        parsed = kind.parse_native_url(address) if address.lower().startswith("http") else kind.parse_url(address)
        return kind(**{**parsed, "include_image": False, "asset": _asset(), **fixed})
    except Exception:
        raise InvalidInputError(
            f"Its URL is not one for {kind.service_name}.", "Copy it again; docs/alerts.md shows the forms."
        ) from None


def _asset() -> AppriseAsset:
    return AppriseAsset(app_id="Weirkeep", app_desc="Weirkeep")


def _texts(notification: Notification) -> tuple[str, str]:
    return _unlinked(notification.title), _unlinked(notification.body or notification.title)


def _unlinked(text: str) -> str:
    """Readers make a link of anything that looks like one, even in plain text."""
    return re.sub(r"(?i):(?=//)|(?<=\bwww)\.", r"[\g<0>]", text)


def _tone(notification: Notification) -> NotifyType:
    if notification.about != "incident":
        return NotifyType.INFO
    if notification.event == RESOLVED:
        return NotifyType.SUCCESS
    return NotifyType.FAILURE if notification.severity.rank >= Severity.HIGH.rank else NotifyType.WARNING
