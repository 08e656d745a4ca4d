"""Reads an answer as JSON, and finds the records in it."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from pydantic_core import from_json

from weirkeep.connectors.errors import CallError, Fault
from weirkeep.connectors.paths import ABSENT, ROOT, find, steps_of
from weirkeep.core.wording import listed
from weirkeep.files.json_file import TOO_DEEP
from weirkeep.http.messages import Response

_MESSAGE_KEYS = ("error_description", "message", "detail", "msg", "error", "errors", "title")
_ERROR_KEYS = {*_MESSAGE_KEYS, "status", "code", "success", "ok", "error_code", "request_id", "type", "meta"}
_ERROR_KEYS |= {"result", "reason", "timestamp", "status_code", "statusCode", "errorCode", "requestId"}
_FAILURES = ("error", "fail", "failed", "failure")
_WRAPPERS = ("results", "data", "items", "records", "rows", "value", "nodes")
_ABOUT_THE_ANSWER = re.compile(
    r"_?(status|success|ok|message|errors?|warnings?|object|kind|took|limit|offset|links|cursor|count|api_?version)"
    r"|_?(total|num_|page|pagin|per_?page|next|prev|has_?more|meta|@odata).*",
    re.IGNORECASE,
)
_HALF_A_PAIR = re.compile("[\ud800-\udfff]")
_MAY_MEAN_NO_MATCH = "If that means 'no match', add its status to empty_statuses."
_CHECK_THE_URL = "Check base_url and path, and whether the source wants you to sign in."


def json_of(response: Response) -> Any:
    try:
        return from_json(response.content, allow_inf_nan=False, cache_strings="keys")
    except ValueError:
        return _read_leniently(_text(response), response.content_type)


def _text(response: Response) -> str:
    content = response.content
    for encoding in filter(None, (json.detect_encoding(content), response.charset)):
        try:
            return content.decode(encoding)
        except (ValueError, LookupError):
            continue
    if content.lstrip().startswith(b"<"):
        return content.decode("latin-1")
    declared = f"{response.charset}, the charset that it declares" if response.charset else "UTF-8"
    raise CallError(Fault.BAD_CONTENT, f"Its answer is not text in {declared}.", "Report it to the source's owner.")


def _read_leniently(text: str, content_type: str) -> Any:
    """Takes a byte-order mark, NaN, and an emoji that the source has cut in half."""
    if not (start := text.lstrip()[:200].lower()):
        raise CallError(Fault.BAD_CONTENT, "Its answer is empty.", _MAY_MEAN_NO_MATCH)
    if start.startswith("<"):
        is_page = "html" in content_type or "html" in start
        title = re.search(r"<title[^<>]*>([^<]*)", text[:20_000], re.IGNORECASE)
        cause = f"It answered with {'an HTML page' if is_page else 'XML'}, not JSON."
        raise CallError(Fault.BAD_CONTENT, cause, _CHECK_THE_URL, said=title[1].strip() if title else "")
    try:
        rewritten = json.dumps(json.loads(text, parse_constant=lambda _: None, strict=False), ensure_ascii=False)
        return from_json(_HALF_A_PAIR.sub("\ufffd", rewritten))
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = (
            "is JSON that is cut short" if is_cut else f"is not JSON, from line {error.lineno}, column {error.colno}"
        )
    except (ValueError, RecursionError):
        cause = TOO_DEEP
    raise CallError(Fault.BAD_CONTENT, f"Its answer {cause}.", _CHECK_THE_URL)


def said_in(body: Any, depth: int = 0) -> str:
    """The message in an error's body."""
    if isinstance(body, list) and depth < 5:
        return "; ".join(filter(None, (said_in(item, depth + 1) for item in body[:3])))
    if isinstance(body, dict) and depth < 5:
        return next(filter(None, (said_in(body.get(key), depth + 1) for key in _MESSAGE_KEYS)), "")
    return body if isinstance(body, str) else ""


def records_in(body: Any, path: str | None, mapped: Collection[str], is_paged: bool) -> list[dict[str, Any]]:
    """Without a `path`, the paths of the `mapped` fields tell a record from a wrapper around a list of them."""
    if body == {}:
        raise CallError(Fault.WRONG_SHAPE, "Its answer is an empty object.", _MAY_MEAN_NO_MATCH)
    path = path or _evident_path(body, mapped, is_paged)
    found = find(body, path)
    if isinstance(body, dict) and _is_an_error(body, found, {*mapped, path}):
        cause = "It answered with an error, though its status says success."
        raise CallError(Fault.REQUEST_REFUSED, cause, "Check the parameters and the credential.", said=said_in(body))
    if isinstance(found, list):
        return [item if type(item) is dict else {"value": item} for item in found if item is not None]
    if isinstance(found, dict) or (found is None and body is not None):
        return [found] if found else []
    lists = list(_lists(body))
    advice = f"It has lists at {listed(lists)}; set results_path to the right one." if lists else _CHECK_THE_URL
    cause = f"The results_path '{path}' matches {'nothing' if found is ABSENT else 'no records'} in its answer."
    cause = "Its answer is a single value, not records." if path == ROOT else cause
    raise CallError(Fault.WRONG_SHAPE, cause, advice, said=said_in(body) if isinstance(body, dict) else "")


def _is_an_error(body: dict[str, Any], found: Any, wanted: Collection[str]) -> bool:
    """A record may have failed or have errors of its own. It is told from a wrapper by its id or its other fields."""
    errors = [key for key in ("error", "errors") if body.get(key)]
    denials = [key for key in ("success", "ok") if body.get(key) in (False, "false")]
    denials += [key for key in ("status", "result") if str(body.get(key))[:9].lower() in _FAILURES]
    if found is body:
        return body.keys() <= _ERROR_KEYS and bool(errors or denials) and not {*errors, *denials} & {*wanted}
    if errors and (found is ABSENT or not found):
        return True
    # Records beside a list of errors are only a part.
    signs = denials + [key for key in errors if isinstance(body[key], list | dict)]
    return "id" not in body and any(key not in wanted for key in signs)


def _evident_path(body: Any, mapped: Collection[str], is_paged: bool) -> str:
    if not isinstance(body, dict):
        return ROOT
    content: list[str] = [key for key in body if not _ABOUT_THE_ANSWER.fullmatch(key)]
    lists = [key for key in content if isinstance(body[key], list)]
    lists = [key for key in lists if key in _WRAPPERS] or lists
    is_mapped_itself = any(steps_of(path)[:1] == (key,) for path in mapped for key in lists)
    if len(lists) == 1 and (is_paged or (lists == content and not is_mapped_itself)):
        return lists[0]
    if is_paged:
        advice = f"It has lists at {listed(list(_lists(body))) or 'no path'}."
        raise CallError(Fault.WRONG_SHAPE, "It has pages, but no results_path.", advice, said=said_in(body))
    if not mapped:
        # An order has items too, but unlike a wrapper it has an id.
        return lists[0] if len(lists) == 1 and lists[0] in _WRAPPERS and "id" not in body else ROOT

    def fields_in(record: Any) -> int:
        return sum(find(record, path) is not ABSENT for path in mapped) if isinstance(record, dict) else 0

    scores = {ROOT: fields_in(body)} | {key: fields_in(body[key][0]) for key in lists if body[key]}
    scores |= {key: fields_in(body[key]) for key in _WRAPPERS if isinstance(body.get(key), dict)}
    best: str = max(scores, key=scores.__getitem__)
    return lists[0] if len(lists) == 1 and not scores[best] else best


def _lists(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, list):
        yield path or ROOT
    elif isinstance(value, dict) and path.count(".") < 5:
        for key, inner in list(value.items())[:50]:
            yield from _lists(inner, f"{path}.{key}".removeprefix("."))
