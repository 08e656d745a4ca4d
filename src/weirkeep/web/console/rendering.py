"""The templates, and the words that they use. Everything is escaped unless a function here builds the markup."""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from weirkeep.agents.outputs.html import safe_markdown
from weirkeep.app.links import console_path
from weirkeep.core.wording import counted, duration, file_size, listed
from weirkeep.web.console.assets import asset_url
from weirkeep.web.console.step_values import columns_of

_CODE = re.compile(r"`([^`\n]+)`")
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def url(path: str, /, **query: Any) -> str:
    """Leaves out what is empty."""
    given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    return f"{path}?{given}" if given else path


def short_duration(minutes: int | None) -> str:
    """As it is typed in a form."""
    if not minutes:
        return ""
    unit, length = next(pair for pair in (("d", 1440), ("h", 60), ("m", 1)) if minutes % pair[1] == 0)
    return f"{minutes // length}{unit}"


def _cell(value: Any) -> str:
    """A measure's value, or any other as it was given."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return _plain(value)
    return (
        f"{value:,.0f}"
        if isinstance(value, float) and value.is_integer()
        else f"{value:,}"
        if isinstance(value, int)
        else f"{value:,.2f}"
        if abs(value) >= 1
        else f"{value:.4g}"
    )


def _plain(value: Any) -> str:
    if isinstance(value, str):
        return value.removesuffix("T00:00:00")
    return "NULL" if value is None else json.dumps(value, ensure_ascii=False, default=str)


def _elapsed(span: timedelta) -> str:
    seconds = max(0, span.total_seconds())
    return (
        f"{seconds * 1000:.0f}\xa0ms"
        if seconds < 1
        else f"{seconds:.1f}\xa0s"
        if seconds < 120
        else duration(seconds / 60)
    )


def _prose(text: str | None) -> Markup:
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(text or ""))))


@pass_context
def _when(context: Context, moment: datetime | str | None, otherwise: str = "never") -> Markup:
    if not moment:
        return escape(otherwise)
    moment = (datetime.fromisoformat(moment) if isinstance(moment, str) else moment).astimezone(UTC)
    seconds = (context["visit"].now - moment).total_seconds()
    span = next((counted(abs(seconds) // size, unit) for unit, size in _UNITS if abs(seconds) >= size), None)
    words = "just now" if not span else f"{span} ago" if seconds > 0 else f"in {span}"
    tag = Markup('<time datetime="{}" title="{}">{}</time>')
    return tag.format(moment.isoformat(timespec="seconds"), f"{moment:%Y-%m-%d %H:%M} UTC", words)


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals |= {"url": url, "asset": asset_url, "page_of": console_path}
templates.filters |= {
    "prose": _prose,
    "markdown": lambda text: Markup(safe_markdown(text)),
    "columns": columns_of,
    "elapsed": _elapsed,
    "cell": _cell,
    "plain": _plain,
    "when": _when,
    "counted": counted,
    "duration": duration,
    "file_size": file_size,
    "listed": listed,
    "short_duration": short_duration,
    "number": "{:,}".format,
    "percent": "{:.0%}".format,
    "words": lambda name: str(name).replace("_", " "),
    "json": lambda value: json.dumps(value, indent=2, ensure_ascii=False, default=str),
}
