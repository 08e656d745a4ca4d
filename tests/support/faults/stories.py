"""What goes on while faults strike, as a person sees it through the API, and what must be true afterwards.

`begin` sets a story going, `look` notes what is shown, `act` is the person's part, and `judge` gives the promises
that were broken, each as its name and the evidence.
"""

import time
from collections import Counter
from datetime import datetime

from tests.support.faults.outside import orders_of

APPROVAL_LOST, RECORD_LOST, ALERT_LOST = "an approval is lost", "a record is lost", "an alert is lost"
RAN_AGAIN, DOUBLED = "a completed step runs again", "a row is doubled"
STUCK, FALSELY_HEALTHY = "something stays running", "something unchecked shows as healthy"
FAILED = "a fault is taken for a step's failure"
PROMISES = APPROVAL_LOST, RECORD_LOST, ALERT_LOST, RAN_AGAIN, DOUBLED, STUCK, FALSELY_HEALTHY, FAILED
_AT_REST = ("succeeded", "suppressed")
_STEP_OF = {"/orders": "orders", "/ship": "ship", "/receipt": "confirm"}


def once_each(what, found, wanted, lost=RECORD_LOST):
    counts = Counter(found)
    if missing := [each for each in wanted if not counts[each]]:
        yield lost, f"{what} lacks {missing}"
    if doubled := {each: times for each, times in counts.items() if times > 1}:
        yield DOUBLED, f"{what} has {doubled}"


class Story:
    def __init__(self, outside):
        self.outside, self.batch, self.first_alert = outside, next(outside.batches), len(outside.receiver.accepted)
        # The proposals that the person was told are approved.
        self.approved, self.broken, self.executions = set(), [], {}
        # How often a call may come again, and whether a step may fail, through the faults that it has met.
        self.repeats_allowed, self.may_fail = 0, False

    @property
    def alerts(self):
        return self.outside.alerts(self.first_alert)

    def approve(self, proposal):
        if proposal in self.approved:
            self.broken.append((APPROVAL_LOST, f"{proposal} waits again"))
        self.outside.post(f"/proposals/{proposal}/approve")
        self.approved.add(proposal)


class _Playbook(Story):
    def __init__(self, outside):
        super().__init__(outside)
        self.gates, self.completed = set(), {}

    def newest(self):
        return {each["execution_id"] for each in self.outside.get("/executions", playbook=self.playbook, limit=20)}

    def look(self):
        for name in self.own_executions():
            self._look_at(name)

    def _look_at(self, name):
        self.executions[name] = shown = self.outside.get(f"/executions/{name}/progress")
        for step in shown["steps"]:
            self.gates |= {step["proposal_id"]} - {None}
            key, result = (name, step["name"]), (step["status"], step["attempts"], step["ended_at"])
            if key in self.completed and self.completed[key][0] != result:
                self.broken.append((RAN_AGAIN, f"{key} was {self.completed[key][0]}, and is {result}"))
            elif step["status"] == "succeeded":
                self.completed.setdefault(key, (result, time.monotonic()))
            elif step["status"] == "failed" and not self.may_fail:
                self.broken.append((FAILED, f"{key}: {step['message']}"))
        for called in shown["called"]:
            self._look_at(called)

    def act(self):
        for name, shown in self.executions.items():
            if shown["status"] == "failed" and not shown["called_by"] and self.playbook != "news":
                self.outside.post(f"/executions/{name}/retry", background=True)
            for step in shown["steps"] if shown["status"] == "waiting" else ():
                if step["status"] == "waiting" and step["proposal_id"]:
                    self.approve(step["proposal_id"])

    @property
    def is_at_rest(self):
        return bool(self.executions) and all(each["status"] in _AT_REST for each in self.executions.values())

    def judge(self):
        yield from self.broken
        for name, shown in self.executions.items():
            statuses = {shown["status"], *(step["status"] for step in shown["steps"])}
            if statuses & {"queued", "running", "waiting"}:
                yield STUCK, f"{name} is {shown['status']}: {[step['status'] for step in shown['steps']]}"
        asked = [each["notification"] for each in self.alerts if each["event"] == "gate.waiting"]
        told = [gate for gate in self.gates for each in asked if f"({gate})" in each["message"]]
        yield from once_each("the receiver", told, self.gates, ALERT_LOST)
        if len(self.gates) > 1:
            yield APPROVAL_LOST, f"it asked again: {self.gates}"


class Errand(_Playbook):
    """Orders are fetched and saved, approved, shipped one by one, confirmed by another playbook, and filed."""

    playbook = "errand"

    def __init__(self, outside, *, is_attended=True):
        """An approval is carried on with by whoever gave it, so only one that needs none runs wholly on workers."""
        super().__init__(outside)
        self.inputs, self.execution, self.was_asked = {"batch": self.batch, "attended": is_attended}, None, False

    def begin(self):
        """A request that had no answer may have started it all the same."""
        for name in self.newest() if self.was_asked else ():
            if self.outside.get(f"/executions/{name}/progress")["inputs"] == self.inputs:
                self.execution = name
                return
        self.was_asked = True
        self.execution = self.outside.post("/playbooks/errand/run", inputs=self.inputs, background=True)["execution_id"]

    def own_executions(self):
        return [self.execution]

    @property
    def _notices(self):
        said = f"Shipped batch {self.batch}."
        return [said for each in self.alerts if each.get("notification", {}).get("message") == said]

    @property
    def is_over(self):
        return self.is_at_rest and bool(self._notices)

    def judge(self):
        yield from super().judge()
        outside, ids = self.outside, [order["id"] for order in orders_of(self.batch)]
        yield from once_each("orders", outside.rows("orders", self.batch), ids)
        yield from once_each("receipts", outside.rows("receipts", self.batch), [self.batch])
        for pattern in ("*.md", "*.csv"):
            text = outside.written(pattern)
            yield from once_each(pattern, [n for n in ids for _ in range(text.count(f"buyer{n}x"))], ids)
        yield from once_each("the receiver", self._notices, [f"Shipped batch {self.batch}."], ALERT_LOST)
        yield from self._judge_calls(outside.calls[self.batch], ids)

    def _judge_calls(self, calls, ids):
        shipments = {(number, key) for _, (route, number), key in calls if route == "/ship"}
        yield from once_each("the shipments", [number for number, _ in shipments], ids)
        counts = Counter(asked for _, asked, _ in calls)
        if counts.total() - len(counts) > self.repeats_allowed:
            yield RAN_AGAIN, f"the source was called {dict(counts)}"
        for at, (route, _), _ in calls:
            if at > self.completed.get((self.execution, _STEP_OF[route]), (None, at))[1]:
                yield RAN_AGAIN, f"{route} was called after its step had been shown as done"


class News(_Playbook):
    """A monitor finds two items, and publishes them once that is approved."""

    playbook = "news"

    def begin(self):
        self.before = self.newest()
        self.outside.feed += orders_of(self.batch)

    def own_executions(self):
        listed = self.outside.get("/executions", playbook="news", limit=5)
        return [
            e["execution_id"] for e in listed if e["execution_id"] not in self.before and e["status"] != "suppressed"
        ]

    def look(self):
        # A poll that finds nothing is soon forgotten.
        self.executions.clear()
        super().look()

    @property
    def is_over(self):
        return any(each["status"] == "succeeded" for each in self.executions.values()) and len(self.alerts) > 0

    def judge(self):
        yield from super().judge()
        for table in ("news", "published"):
            ids = [order["id"] for order in orders_of(self.batch)]
            yield from once_each(table, self.outside.rows(table, self.batch), ids)


class Watch(Story):
    """A table gains a column. That opens an incident, whose proposal is approved, which resolves it."""

    def __init__(self, outside, warehouse, table, clock):
        super().__init__(outside)
        self.warehouse, self.table, self.clock, self.proposals = warehouse, table, clock, []

    def begin(self):
        self.warehouse.sql(f"ALTER TABLE {self.table} ADD COLUMN extra{self.batch}x text")
        self.changed_at = self.clock()

    def look(self):
        [monitor] = self.outside.get("/tables", table=self.table)
        if not monitor["scanned_at"]:
            return
        statuses = {each["status"] for each in self.outside.get("/checks", table=self.table)}
        listed = self.outside.get("/proposals", kind="accept_baseline", limit=1000)
        self.proposals = [each for each in listed if f"extra{self.batch}x" in each["summary"]]
        is_accepted = any(each["status"] != "proposed" for each in self.proposals)
        if (
            datetime.fromisoformat(monitor["scanned_at"]) >= self.changed_at
            and statuses == {"pass"}
            and not is_accepted
        ):
            self.broken.append((FALSELY_HEALTHY, f"{self.table} passes, as of {monitor['scanned_at']}"))

    def act(self):
        """The person hears of it by the alert."""
        for each in self.proposals if self._events else ():
            if each["status"] == "proposed":
                self.approve(each["id"])

    def _is_about_it(self, alert):
        return (alert.get("incident", {}).get("root") or {}).get("table") == self.table

    @property
    def _events(self):
        own = filter(self._is_about_it, self.alerts)
        return [each["event"] for each in own if each["event"] != "incident.updated"]

    @property
    def is_over(self):
        return "incident.resolved" in self._events and [each["status"] for each in self.proposals] == ["verified"]

    def judge(self):
        yield from self.broken
        yield from once_each("the receiver", self._events, ["incident.opened", "incident.resolved"], ALERT_LOST)
        for incident in {each["incident"]["id"] for each in self.alerts if self._is_about_it(each)}:
            if not self.outside.get("/assessments", about=incident):
                yield RECORD_LOST, f"{incident} was never assessed"
        statuses = [each["status"] for each in self.proposals]
        if {"approved", "applied"} & set(statuses):
            yield STUCK, f"the proposal is {statuses}"
        elif statuses not in ([], ["proposed"], ["verified"]):
            yield APPROVAL_LOST, f"the proposals are {statuses}"
