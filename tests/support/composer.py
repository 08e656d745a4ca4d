"""Fills in the composer's form and presses its buttons as a browser without scripts would."""

import json
from html.parser import HTMLParser

from tests.support.served import words
from weirkeep.agents.composing.editing import data_of


class Composer(HTMLParser):
    def __init__(self, person, path="/agents/new"):
        self.person = person
        self._show(person.get(path))

    def _show(self, reply):
        HTMLParser.__init__(self)
        self.reply, self.values, self.options, self.marked, self._open = reply, {}, {}, [], None
        self.feed(reply.text[reply.text.index('<form id="composer"') :].partition("</form>")[0])

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, value = given.get("name"), given.get("value") or ""
        if "aria-invalid" in given:
            self.marked.append(name)
        if tag == "form":
            self.action = given["action"]
        elif tag == "input" and given["type"] == "checkbox":
            self.values.setdefault(name, []).extend([value] * ("checked" in given))
        elif tag in ("input", "select", "textarea"):
            self.values[name], self._open = value, (tag, name)
        elif tag == "option" and self._open and self._open[0] == "select":
            self.options.setdefault(self._open[1], []).append(value)
            self.values |= {self._open[1]: value} if "selected" in given else {}

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        self._open = None if tag in ("select", "textarea") else self._open

    def named(self, *end, pick=False):
        """The one field whose place ends so."""
        start = "pick [" if pick else "["
        places = {name: json.loads(name[len(start) - 1 :]) for name in self.values if name.startswith(start)}
        [name] = [name for name, place in places.items() if tuple(place[1:][-len(end) :]) == end]
        return name

    def fill(self, *end, value, pick=False):
        name = self.named(*end, pick=pick)
        assert value in self.options.get(name, [value])
        self.values[name] = value
        return self

    def press(self, *action, **more):
        self._show(self.person.post(self.action, data={**self.values, "do": json.dumps(action or ["show"]), **more}))
        return self

    @property
    def words(self):
        return words(self.reply)

    @property
    def data(self):
        return data_of(self.values["yaml"])
