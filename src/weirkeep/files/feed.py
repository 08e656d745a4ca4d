"""RSS 0.9x, 1.0 and 2.0 and Atom, read into entries of one shape."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from html.entities import html5
from typing import Any
from xml.etree.ElementTree import Element, tostring

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.hashing import hash_of_text
from weirkeep.files.dates import ZONE_HOURS
from weirkeep.files.html_page import paragraphs_of, parse_html, resolved
from weirkeep.files.source import Source
from weirkeep.files.xml_paths import local, text_of
from weirkeep.files.xml_stream import xml_tree
from weirkeep.files.xml_syntax import xml_text

_ATOM = "http://www.w3.org/2005/Atom}"
_DUBLIN_CORE = "http://purl.org/dc/elements/1.1/}"
_CONTENT = "http://purl.org/rss/1.0/modules/content/}encoded"
_ABOUT = "http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_BASE = "http://www.w3.org/XML/1998/namespace}base"
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#\d+;|#x[\da-fA-F]+;)(\w+;)?", re.DOTALL)


@dataclass
class Feed:
    entries: list[dict[str, Any]] = field(default_factory=list)
    next_url: str | None = None
    unread_dates: int = 0


def read_feed(source: Source, url: str = "") -> Feed:
    """`url` is the base of relative links."""
    root = xml_tree([_AMPERSAND.sub(_as_xml, _whole_text(source))], source.name)
    channel = root if local(root.tag) == "feed" else next((each for each in root if local(each.tag) == "channel"), None)
    if channel is None or local(root.tag) not in ("rss", "feed", "RDF"):
        raise InvalidInputError(
            f"{source.name} is XML with the root '{local(root.tag)}', not an RSS or Atom feed.",
            "It may be an error message; if not, read it with a file_parser.",
        )
    feed = Feed()
    head = _Part(channel, resolved(root.get(_BASE, ""), url) if channel is not root else url, feed)
    feed.next_url = next(iter(head.links("next")), None)
    for item in dict.fromkeys([*channel, *root]):
        if item.tag in (head.own + "item", head.own + "entry"):
            feed.entries.append(_entry(_Part(item, head.base, feed), head))
    return feed


def _whole_text(source: Source) -> str:
    chunks, size = [], 0
    for chunk in xml_text(source, "a feed"):
        chunks.append(chunk)
        if (size := size + len(chunk)) > limits.FEED_BYTES:
            cause = f"{source.name} is larger than the limit of {limits.FEED_BYTES / 1e6:g} MB for a feed."
            raise InvalidInputError(cause, "Read it with a file_parser, as XML.")
    return "".join(chunks)


def _as_xml(found: re.Match[str]) -> str:
    """Feeds are often pasted together from HTML, with its named characters and bare ampersands."""
    if found[0].startswith("<"):
        return found[0]
    if found[1] in html5:
        return "".join(f"&#{ord(character)};" for character in html5[found[1]])
    return "&amp;" + found[0][1:]


class _Part:
    """Names are looked up in the element's own namespace, so that `media:title` is not taken for `title`."""

    def __init__(self, element: Element, base: str, feed: Feed) -> None:
        self.element, self._feed = element, feed
        self.base = resolved(element.get(_BASE, ""), base)
        self.own = element.tag.removesuffix(local(element.tag))

    def all(self, *names: str) -> list[Element]:
        tags = [name if "}" in name else self.own + name for name in names]
        return [child for tag in dict.fromkeys(tags) for child in self.element if child.tag == tag]

    def text(self, *names: str) -> str | None:
        return next(filter(None, map(text_of, self.all(*names))), None)

    def prose(self, *names: str) -> str | None:
        return next(filter(None, map(_without_markup, self.all(*names))), None)

    def links(self, relation: str) -> list[str]:
        found = [link for link in self.all("link", _ATOM + "link") if link.get("rel", "alternate") == relation]
        found.sort(key=lambda link: link.get("type", "text/html") != "text/html")
        return [resolved(href, self.base) for link in found if (href := link.get("href") or text_of(link))]

    def author(self) -> str | None:
        authors = self.all(_DUBLIN_CORE + "creator") or self.all("author")
        names = [_Part(each, "", self._feed).text("name") or text_of(each) for each in authors]
        return ", ".join(filter(None, names)) or None

    def time(self, *names: str) -> str | None:
        if not (text := self.text(*names)):
            return None
        for parse in (datetime.fromisoformat, parsedate_to_datetime):
            try:
                moment = parse(_with_offset(text.upper()))
                return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")
            except (ValueError, OverflowError):
                continue
        self._feed.unread_dates += 1
        return None


def _with_offset(text: str) -> str:
    """The mail parser would take a zone that it does not know, or +01:00, for UTC."""
    text = re.sub(r" (?:GMT|UTC)?([-+]\d\d):?(\d\d)$", r" \1\2", text)
    zone = re.search(r"\d ([A-Z]{3,5})$", text)
    if zone and zone[1] not in ("GMT", "UTC"):
        if zone[1] not in ZONE_HOURS:
            raise ValueError
        hours = ZONE_HOURS[zone[1]]
        return f"{text[: zone.start(1)]}{'-' if hours < 0 else '+'}{int(abs(hours)):02}{int(abs(hours) % 1 * 60):02}"
    return text


def _without_markup(element: Element) -> str | None:
    is_atom = element.tag.startswith(_ATOM)
    if is_atom and element.get("type", "text") in ("text", "text/plain"):
        return text_of(element)
    markup = element.text or ""
    if len(element):
        for each in element.iter():
            each.tag, each.attrib = local(each.tag), {}
        try:
            markup += "".join(tostring(child, encoding="unicode", method="html") for child in element)
        except RecursionError:
            return text_of(element)
    elif not is_atom and not re.search(r"</\w|<(br|p|img|hr)\b|&#?\w+;", markup, re.IGNORECASE):
        # RSS does not say which of its texts are HTML, and "List<T>" is not.
        return markup.strip() or None
    return paragraphs_of(parse_html(f"<div>{markup}", "An entry")) or None


def _entry(item: _Part, head: _Part) -> dict[str, Any]:
    given_id = item.text("id", "guid") or item.element.get(_ABOUT)
    is_link = re.match("https?://", given_id or "") and all(
        each.get("isPermaLink") != "false" for each in item.all("guid")
    )
    link = next(iter(item.links("alternate")), given_id if is_link else None)
    title, summary = item.prose("title"), item.prose("summary", "description")
    published = item.time("published", "pubDate", "issued", _DUBLIN_CORE + "date")
    updated = item.time("updated", "modified", _ATOM + "updated")
    categories = [each.get("term") or text_of(each) for each in item.all("category", _DUBLIN_CORE + "subject")]
    enclosures = [resolved(url, item.base) for each in item.all("enclosure") if (url := each.get("url"))]
    return {
        "id": given_id or link or hash_of_text(f"{title}\n{summary}\n{published}", 32),
        "title": title,
        "link": link,
        "summary": summary,
        "content": item.prose("content", _CONTENT),
        "author": item.author() or head.author(),
        "published": published or updated,
        "updated": updated or published,
        "categories": list(filter(None, categories)),
        "enclosures": enclosures + item.links("enclosure"),
        "feed_title": head.prose("title"),
    }
