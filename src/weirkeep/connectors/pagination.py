"""Follows JSON pages to their end. It never guesses that the end has come: a short page is not one."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from weirkeep.connectors.bodies import said_in
from weirkeep.connectors.errors import CallError, Fault
from weirkeep.connectors.kinds.base import Call, Page, Record
from weirkeep.connectors.page_signs import NO, Fetched, metadata, plain_key, sign_of_more, total_in
from weirkeep.connectors.paths import ABSENT, find
from weirkeep.connectors.requests import Placed
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import counted
from weirkeep.http import urls
from weirkeep.http.messages import Request


def follow(call: Call, build: Callable[[Placed], Request], fetch: Callable[[Request], Fetched]) -> Iterator[Page]:
    pager = _Pager(call, build)
    request: Request | None = pager.first()
    while request:
        fetched = fetch(request)
        request = pager.after(request, fetched)
        yield Page(fetched.records, more=request is not None and pager.is_sure)
        if request and pager.pages == pager.rules.max_pages:
            call.cut_short(f"It stopped after {counted(pager.pages, 'page')}, which is its max_pages.")
            return
        if request:
            call.http.pause()


class _Pager:
    def __init__(self, call: Call, build: Callable[[Placed], Request]) -> None:
        self.call, self.build, self.rules = call, build, call.endpoint.pagination
        self.place = self.rules.place or call.connector.usual_place(call.endpoint)
        self.pages = self.records = self._empty_in_a_row = 0
        # Whether the source has said that more follows.
        self.is_sure = False
        self._marks: set[str] = set()
        # The latest total that an answer has shown unasked, and where.
        self._total = (0, "")
        self._said = ""
        self._first: list[Record] = []
        self._previous: list[Record] = []
        by_page = self.rules.type == "page"
        self._counter = self.rules.page_param if by_page else self.rules.offset_param
        self._origin = self.rules.first_page if by_page else 0
        # A caller may start further on, where the counter is also a parameter.
        given = str(call.values()[self.place].get(self._counter))
        self._start = int(given) if given.isdecimal() else self._origin

    def first(self) -> Request:
        return self._with({self._counter: self._start} if self.rules.type in ("page", "offset") else {})

    def after(self, request: Request, fetched: Fetched) -> Request | None:
        self.pages, self.records = self.pages + 1, self.records + len(fetched.records)
        if fetched.body is None:
            if self.is_sure or (self.pages > 1 and self.rules.type not in ("page", "offset", "keyset")):
                raise self._error(
                    f"It promised page {self.pages}, and then answered {fetched.response.status} with nothing."
                )
            self._compare_with_total()
            return None
        self._refuse_endless(fetched.records)
        self._refuse_excuse(fetched.body)
        self._total = total_in(fetched) or self._total
        says_more = self._says_more(fetched.body)
        self.is_sure = says_more is True
        onward = None if says_more is False else self._onward(request, fetched)
        if onward is None and says_more:
            if fetched.records and self.rules.type != "none" and self._flag(fetched.body):
                raise self._error("It says that more follows, but not where.", "Check the paths under pagination.")
            self.call.cut_short(f"It gave {counted(self.records, 'record')}, and says that it has more.")
        elif onward is None and says_more is None and self.pages == 1 and (sign := self._sign_of_more(fetched)):
            if self.rules.type != "none":
                raise self._error(f"Its {sign} shows that more follows, but pagination finds no next page.")
            self.call.cut_short(f"Its {sign} shows that more follows. Add pagination to the endpoint to get it all.")
        elif onward is None and says_more is None and self.pages > 1:
            self._compare_with_total()
        return onward

    def _compare_with_total(self) -> None:
        """As when pages start at 0, or the source stops at a depth. One that pages by keys has only an estimate."""
        total, where = self._total
        if total > self.records and self._start == self._origin and self.rules.type != "keyset":
            check = " If its pages start at 0, set first_page." * (self.rules.type == "page" and self._origin > 0)
            self.call.cut_short(f"It gave {counted(self.records, 'record')}, but its {where} says {total:,}.{check}")

    def _onward(self, request: Request, fetched: Fetched) -> Request | None:
        rules = self.rules
        if rules.type == "none" or (not fetched.records and rules.type in ("page", "offset", "keyset")):
            return None
        if rules.type in ("page", "offset"):
            return self._with({self._counter: self._start + (self.pages if rules.type == "page" else self.records)})
        mark = self._mark(fetched)
        if mark is ABSENT or mark is None or mark is False or mark in ("", {}):
            return None
        if isinstance(mark, dict) != (rules.type == "keyset") or isinstance(mark, list):
            kind = "an object" if isinstance(mark, dict) else "a list" if isinstance(mark, list) else "a single value"
            raise self._error(f"What leads to its next page is {kind}, which the type {rules.type} cannot send.")
        if (spelled := json.dumps(mark, sort_keys=True)) in self._marks:
            if not fetched.records and not self.is_sure:
                return None
            raise self._error("Its cursor repeats, so its pages would never end.")
        self._marks.add(spelled)
        if rules.type == "keyset":
            return self._with({key: value for key, value in mark.items() if value is not None})
        if rules.type == "cursor":
            return self._with({rules.cursor_param or "": mark})
        try:
            return replace(request, url=str(urls.parsed(str(mark), fetched.response.url)), query=())
        except InvalidInputError:
            raise self._error("Its link to the next page is not an http or https URL.") from None

    def _mark(self, fetched: Fetched) -> Any:
        if self.rules.type == "link_header":
            return fetched.response.links.get("next")
        if path := self.rules.next_url_path if self.rules.type == "next_url" else self.rules.cursor_path:
            return find(fetched.body, path)
        found = {plain_key(path): value for path, value in metadata(fetched.body)}
        return found.get("nextcursor", found.get(plain_key(self.rules.cursor_param or "")))

    def _with(self, steering: dict[str, Any]) -> Request:
        values = self.call.values()
        if self.rules.size_param and self.rules.page_size:
            values[self.place].setdefault(self.rules.size_param, self.rules.page_size)
        values[self.place].update(steering)
        return self.build(values)

    def _flag(self, body: Any) -> bool | None:
        flag = find(body, self.rules.has_more_path) if self.rules.has_more_path else None
        if flag is ABSENT or flag is None:
            return None
        if type(flag) is int and flag > 0:
            # It may be a number of pages, so that only the cursor can tell the end.
            return True if flag > self.pages else None
        return flag not in NO

    def _says_more(self, body: Any) -> bool | None:
        if (flag := self._flag(body)) is not None:
            return flag
        skipped, by_page = self._start - self._origin, self.rules.type == "page"
        if (pages := _number(body, self.rules.total_pages_path)) is not None:
            return (skipped if by_page else 0) + self.pages < pages
        if (total := _number(body, self.rules.total_path)) is not None and not (by_page and skipped):
            return (skipped if self.rules.type == "offset" else 0) + self.records < total
        return None

    def _refuse_endless(self, records: list[Record]) -> None:
        if records and records in (self._previous, self._first):
            cause = "It gave the same page twice, so its cursor or page number has no effect."
            raise self._error(cause, "Check the names under pagination. If it repeats its last page, set total_path.")
        self._first, self._previous = self._first or records, records
        self._empty_in_a_row = 0 if records else self._empty_in_a_row + 1
        if self._empty_in_a_row > limits.EMPTY_PAGES:
            raise self._error(f"It gave {limits.EMPTY_PAGES} empty pages in a row, each with a new cursor.")

    def _refuse_excuse(self, body: Any) -> None:
        """Null may be how a source writes an empty list, but with a new message beside it, the page has failed."""
        path, said = self.call.endpoint.records_path, said_in(body) if isinstance(body, dict) else ""
        if self.pages > 1 and path and said not in ("", self._said) and find(body, path) is None:
            cause = f"Page {self.pages} has a message in place of its records."
            raise CallError(Fault.PAGINATION, cause, "If it only marks the end, add it to empty_when.", said=said)
        self._said = said

    def _sign_of_more(self, fetched: Fetched) -> str | None:
        if "next" in fetched.response.links:
            return "Link header"
        if self._total[0] > self.records:
            return self._total[1]
        # Where cursor_path matches nothing, a key that is named like the parameter is what it has missed.
        is_missed = self.rules.type == "cursor" and self._mark(fetched) is ABSENT
        return sign_of_more(fetched, self.records, plain_key(self.rules.cursor_param or "") if is_missed else None)

    def _error(self, cause: str, fix: str = "Check pagination against the source's documentation.") -> CallError:
        return CallError(Fault.PAGINATION, cause, fix)


def _number(body: Any, path: str | None) -> int | None:
    text = str(find(body, path)) if path else ""
    return int(text[:18]) if text.isdecimal() else None
