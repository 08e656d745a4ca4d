"""Posts an alert as JSON, with the headers and signature of the Standard Webhooks scheme."""

import hmac
import json
from base64 import b64decode, b64encode
from datetime import datetime

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.retry_after import asked_wait
from weirkeep.http.client import request
from weirkeep.runtime.alerts.failures import Failure, failure_of_status
from weirkeep.runtime.alerts.messages import Notification

_BASE64_PREFIX = "whsec_"


def post(url: str, secret: str | None, notification: Notification, now: datetime, seconds: float) -> Failure | None:
    body = json.dumps({"event": notification.event, notification.about: notification.incident}).encode()
    timestamp = str(int(now.timestamp()))
    headers = {"content-type": "application/json", "webhook-id": notification.id, "webhook-timestamp": timestamp}
    if secret:
        headers["webhook-signature"] = signature(secret, notification.id, timestamp, body)
    reply = request("POST", url, seconds=seconds, headers=headers, content=body)
    return failure_of_status(reply.status, asked_wait(reply.headers, now))


def signature(secret: str, message_id: str, timestamp: str, body: bytes) -> str:
    digest = hmac.digest(_key(secret), f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{b64encode(digest).decode()}"


def _key(secret: str) -> bytes:
    if not secret.startswith(_BASE64_PREFIX):
        return secret.encode()
    encoded = secret.removeprefix(_BASE64_PREFIX).rstrip("=")
    try:
        if key := b64decode(encoded + "=" * (-len(encoded) % 4), validate=True):
            return key
    except ValueError:
        pass
    raise InvalidInputError(
        f"Its secret starts with {_BASE64_PREFIX}, but no base64 follows.", "`openssl rand -base64 32` makes some."
    )
