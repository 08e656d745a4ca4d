"""Keeps what looks like a credential from the model, and from anything that is drafted."""

import re
from typing import Any

from weirkeep.agents.assembly.drafts import values_in
from weirkeep.agents.references import whole_reference
from weirkeep.files.shape import Place

HIDDEN = "HIDDEN_SECRET"
_SIGN = r"""["']?(?:[ \t]+(?:for|of|to)(?:[ \t]+[\w.-]{1,40}){1,3}?)?(?:[ \t]+(?:is|was)\b:?|[ \t]*[:=])\s{0,9}"""
_VALUE = r"""(?P<it>"[^"\n]+"|'[^'\n]+'|[^\s"'{\[,][^\s&]*(?<![.,;}]))"""
_KEY = r"(?:api[-_ ]?key|access[-_]key|token|secret|credentials?|authorization|cookie|(?<!\w)key)"
_PASSWORD = r"\b\w{0,20}(?:password|passphrase|passwd|pwd)"
_CERTAIN = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?P<it>-----BEGIN [A-Z ]{1,40}-----[\s\S]*?(?:-----END [A-Z ]{1,40}-----|\Z))",
        r"://[^\s/:@]{0,200}:(?P<it>[^\s/]{1,500})@",
        rf"""{_PASSWORD}{_SIGN}(?P<it>"[^"\n]+"|'[^'\n]+'|[^\s{{](?:(?![.,;}}](?:\s|$))[^\n])*)""",
        rf"""{_KEY}["']?[ \t]*[:=][ \t]*(?:(?:bearer|basic|token) +)?{_VALUE}""",
    )
]
# These are taken only if the value is no ordinary word.
_LIKELY = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_KEY}{_SIGN}{_VALUE}",
        rf"(?:{_KEY}|{_PASSWORD}|\bbearer|\bbasic)\s+{_VALUE}",
        r"(?<!\S)(?P<it>\S{6,200}) (?:as|is) (?:the|my|our) (?:\w+ )?(?:key|token|password|secret)\b",
    )
]
_ODD = re.compile(r"""\d|[a-z][A-Z]|[_!@#$%^*+=]|^["']|^[A-Z]{6}|[a-zA-Z-]{16}""")
# Not every name that ends in _key, since `input_key` and `output_key` are a step's wiring.
_SECRET_NAME = re.compile(
    r"(?:^|api|access|app|private|subscription)[-_]?key$|authorization|cookie|credential|passw|secret|token$", re.I
)
_RUN = re.compile(r"[A-Za-z0-9_+=-]{16,}")


def without_credentials(text: str) -> str:
    for pattern in _CERTAIN:
        text = pattern.sub(_hidden, text)
    for pattern in _LIKELY:
        text = pattern.sub(lambda found: _hidden(found) if _ODD.search(found["it"]) else found[0], text)
    return _RUN.sub(lambda run: HIDDEN if _is_random(run[0]) else run[0], text)


def masked(data: Any, place: Place = (), *, is_secret: bool = False) -> Any:
    """A definition's values, without those of headers, of keys that name a secret, and of whatever looks like one."""
    if isinstance(data, list):
        return [masked(each, (*place, at), is_secret=is_secret) for at, each in enumerate(data)]
    if isinstance(data, dict):
        names_one = any(_SECRET_NAME.search(str(data.get(key))) for key in ("name", "sent_as", "form_field"))
        return {
            key: masked(value, (*place, key), is_secret=_holds_secret(place, key, names_one))
            for key, value in data.items()
        }
    if is_secret and type(data) in (str, int) and not whole_reference(str(data)):
        return HIDDEN
    return without_credentials(data) if isinstance(data, str) else data


def unmasked(changed: Any, original: Any) -> Any:
    """What came back as it was shown, and in the same place, gets its value again."""
    return _unmasked(changed, original, masked(original))


def hosts_in(data: Any) -> set[str]:
    return {host for _, value in values_in(data) for host in re.findall(r"://(?:[^\s/@]*@)?([^\s/?#]+)", str(value))}


def _unmasked(changed: Any, original: Any, shown: Any) -> Any:
    if changed == shown:
        return original
    if isinstance(changed, dict) and isinstance(original, dict):
        return {key: _unmasked(value, original.get(key), shown.get(key)) for key, value in changed.items()}
    if isinstance(changed, list) and isinstance(original, list):
        named = {_name(seen, at): (each, seen) for at, (each, seen) in enumerate(zip(original, shown, strict=True))}
        return [_unmasked(each, *named.get(_name(each, at), (None, None))) for at, each in enumerate(changed)]
    return changed


def _name(item: Any, at: int) -> str:
    return str((isinstance(item, dict) and (item.get("name") or item.get("connector_id"))) or at)


def _holds_secret(around: Place, key: str, names_one: bool) -> bool:
    if around[-1:] == ("headers",):
        return key.lower() not in ("accept", "content-type", "user-agent")
    return bool(_SECRET_NAME.search(key)) or (names_one and key in ("default", "example", "enum"))


def _hidden(found: re.Match[str]) -> str:
    return found.string[found.start() : found.start("it")] + HIDDEN + found.string[found.end("it") : found.end()]


def _is_random(run: str) -> bool:
    """Names and dates, such as sales_2024_by_region, seldom go from letters to digits within a word."""
    turns = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", run))
    return turns >= 3 or any(len(part) >= 16 and not part.isalpha() for part in re.split("[-_]", run))
