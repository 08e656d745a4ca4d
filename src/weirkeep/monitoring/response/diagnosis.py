"""The Diagnosis agent's rules: an incident's likely cause, and what to do about it. Pure."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from weirkeep.core.records import Json
from weirkeep.core.refs import RefKind
from weirkeep.core.wording import counted, listed
from weirkeep.monitoring.response.dossier import Dossier, quoted, trusted
from weirkeep.monitoring.response.problems import MEASURE, Symptom, faults_at_root
from weirkeep.monitoring.response.repairs import Repairs
from weirkeep.runtime.incidents.incident import Member
from weirkeep.warehouse.structure import TableKind

_DORMANT_MINUTES = 30 * 24 * 60


@dataclass(frozen=True)
class _Opinion:
    cause: str
    confidence: float
    steps: Sequence[str]
    sql: Sequence[str | None] = ()


@dataclass(frozen=True)
class _Case:
    dossier: Dossier
    head: Member

    @property
    def table(self) -> str:
        return self.head.node.label

    @property
    def details(self) -> Json:
        finding = self.dossier.findings.get(self.head.evidence)
        return finding.details if finding else {}

    @property
    def repairs(self) -> Repairs:
        return Repairs(self.head.node.table_name, self.dossier.dialect)

    def command(self, verb: str, *words: str) -> str:
        return f"`{' '.join(('weirkeep', verb, self.head.node.path[0], shlex.quote(self.table), *words))}`"


def diagnose(dossier: Dossier) -> dict[str, Any]:
    opinion, incident = _opinion(dossier), dossier.incident
    rebuild = f"Then rebuild or check what is built from it: {listed([ref.label for ref in incident.affected])}."
    downstream = (
        [rebuild] if incident.affected and dossier.head and incident.root.kind is not RefKind.CONNECTION else []
    )
    tell = [f"Tell the people who use {listed(list(dossier.exposures))}."] if dossier.exposures else []
    return {
        "cause": opinion.cause,
        "reports": [quoted(signal) for signal in trusted(dossier.posted)[:3]],
        "confidence": opinion.confidence,
        "steps": [*opinion.steps, *downstream, *tell],
        "repair_sql": [sql for sql in opinion.sql if sql],
        "affected_columns": [{**table.to_json(), "column": column} for table, column in dossier.affected_columns],
        "exposures": list(dossier.exposures),
        "evidence": dossier.evidence,
    }


def _opinion(dossier: Dossier) -> _Opinion:
    if not (heads := faults_at_root(dossier.incident).values()):
        left = listed(sorted({member.node.label for member in dossier.incident.active}))
        cause = (
            f"{dossier.incident.root.label} has recovered or was accepted as it is, but what is built from it fails."
        )
        return _Opinion(cause, 0.7, [f"Rebuild or mend what still fails: {left}."])
    opinions = [_opinion_on(_Case(dossier, head)) for head in heads]
    return _Opinion(
        " Also: ".join(dict.fromkeys(opinion.cause for opinion in opinions)),
        opinions[0].confidence,
        list(dict.fromkeys(step for opinion in opinions for step in opinion.steps)),
        [sql for opinion in opinions for sql in opinion.sql],
    )


def _opinion_on(case: _Case) -> _Opinion:
    root, head = case.dossier.incident.root, case.head
    if head.node == root:
        return _broken_measure(case) if head.check == MEASURE else _BY_SYMPTOM[Symptom(head.symptom)](case)
    if root.kind is RefKind.SCHEMA and head.signature:
        accept = f"`weirkeep accept {root.path[0]} {shlex.quote(root.path[1] + '.*')}`"
        steps = [f"Ask whoever writes to {root.path[1]} whether this was meant. If it was, run {accept}."]
        return _Opinion(f"{head.rationale} That looks like one migration, or a new loader.", head.confidence, steps)
    if root.kind is RefKind.SCHEMA:
        cause = f"{head.rationale} Their loader probably went down at {head.onset:%Y-%m-%d %H:%M} UTC."
        return _Opinion(cause, head.confidence, [f"Check the loader that writes to {root.path[1]}, and run it again."])
    watch = f"Watch it, to be sure next time: `weirkeep enroll {root.path[0]} {shlex.quote(root.label)}`."
    steps = [f"Look at {root.label}, and at what loads it.", *([] if case.dossier.root_is_watched else [watch])]
    return _Opinion(f"{head.rationale} The fault is probably there.", head.confidence, steps)


def _down(case: _Case) -> _Opinion:
    test = f"Try `weirkeep connection test {case.head.node.path[0]}`. Until it answers, no table is being checked."
    return _Opinion(case.head.message, 0.95, [test])


def _stopped(case: _Case) -> _Opinion:
    steps = ["Start `weirkeep up`, or look for failed runs and stopped sensors in Dagster."]
    steps += ["If scans run from cron, set scan.every_minutes to how often they do."]
    return _Opinion(f"Scans are not running: {case.head.message}", 0.95, steps)


def _dropped(case: _Case) -> _Opinion:
    steps = [f"Restore it, or run the job that builds it. If it is meant to be gone, run {case.command('unenroll')}."]
    return _Opinion(f"{case.table} was dropped or renamed.", 0.9, steps)


def _broken_measure(case: _Case) -> _Opinion:
    cause = f"{case.table} lacks what a measure needs: it was dropped or renamed, or the entry misspells it."
    steps = ["Have it restored, or change the entries in semantic/. `weirkeep semantic check` lists them."]
    return _Opinion(cause, 0.9, steps)


def _reshaped(case: _Case) -> _Opinion:
    changes, types = case.details.get("changes", []), case.dossier.column_types
    dropped, added, retyped = (
        [c["column"] for c in changes if c["kind"] == kind] for kind in ("dropped", "added", "retyped")
    )
    renames = dict(_renames(dropped, added, types))
    said = [f"column {old} was probably renamed to {new}" for old, new in renames.items()]
    said += [change["description"] for change in changes if change["column"] not in {*renames, *renames.values()}]
    sql = [
        *(case.repairs.rename_column(new, old) for old, new in renames.items()),
        *(case.repairs.add_column(name, types.get(name, "")) for name in dropped if name not in renames),
        *(case.repairs.retype_column(name, types.get(name, "")) for name in retyped),
    ]
    readers = listed([f"{table}.{column}" for table, column in case.dossier.affected_columns])
    steps = ["Ask whoever writes the table whether this was meant. If not, have it undone."]
    steps += [f"If it was, update {readers or 'what reads it'}, and run {case.command('accept')}."]
    alterable = case.dossier.root_kind is TableKind.TABLE
    return _Opinion(f"In {case.table}, {listed(said)}.", 0.8 if renames else 0.95, steps, sql if alterable else ())


def _renames(dropped: list[str], added: list[str], types: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A lone drop and a lone addition of one type are a rename. Among several, the names must be alike too."""
    pairs = [(old, new) for old in dropped[:50] for new in added[:50] if types.get(old) == types.get(new)]
    scored = [(SequenceMatcher(None, old.casefold(), new.casefold()).ratio(), old, new) for old, new in pairs]
    used: set[str] = set()
    for likeness, old, new in sorted(scored, reverse=True):
        if used.isdisjoint((old, new)) and (len(pairs) == 1 or likeness >= 0.6):
            used |= {old, new}
            yield old, new


def _stale(case: _Case) -> _Opinion:
    dossier = case.dossier
    silence = f"{case.table} has had nothing new since {case.head.onset:%Y-%m-%d %H:%M} UTC."
    sql = [case.repairs.newest_rows(dossier.root_timestamp)] if dossier.root_timestamp else []
    if dossier.root_kind is TableKind.MATERIALIZED_VIEW and dossier.dialect in ("postgres", "trino"):
        steps = ["Refresh it, and check the job that should."]
        return _Opinion(f"{silence} It is probably not being refreshed.", 0.8, steps, [case.repairs.refresh()])
    if source := dossier.silent_source:
        cause = f"{silence} Nor has {source}, which it is built from, though that is still within its own SLA."
        return _Opinion(cause, 0.8, [f"Check the loader of {source}, and run it again."], sql)
    if parents := listed([str(parent) for parent in dossier.unwatched_parents]):
        steps = [f"See whether {parents} is late. If not, check the job that builds {case.table}."]
        return _Opinion(f"{silence} It is built from {parents}, which nobody watches.", 0.6, steps, sql)
    if dossier.watched_parents:
        steps = [f"Check the job or the definition that builds {case.table}."]
        return _Opinion(f"{silence} Its sources are not late, so its own build has probably stopped.", 0.7, steps, sql)
    steps = [f"Check the loader of {case.table} and its source system, and run it again."]
    if (case.details.get("age_minutes") or 0) > _DORMANT_MINUTES:
        steps.append(f"If it is no longer loaded, run {case.command('table set', '--checks', 'schema,volume')}.")
    return _Opinion(f"{silence} No known table feeds it, so its loader has probably stopped.", 0.8, steps, sql)


def _volume(case: _Case) -> _Opinion:
    value, usual = case.details.get("value", 0), case.details.get("expected") or 0
    rows, of_total = counted(value, "row"), case.details.get("metric") == "total"
    got = f"holds {rows}" if of_total else f"got {rows} for {case.details.get('period_label')}"
    step = "Compare it with the source, and load what is missing."
    if case.head.symptom == Symptom.EMPTY:
        what = "was emptied, probably by a reload that cleared it and then failed"
    elif value < usual:
        fate = "cut short" if value else "missed"
        what = f"{got}, {value / usual:.0%} of the usual: a load was {fate}, or rows were deleted"
    else:
        step = "Look for duplicates, and remove them."
        twice = 1.8 * usual <= value <= 2.2 * usual
        what = f"{got}: {'a load probably ran twice' if twice else 'a reload, or a join that multiplies rows'}"
    mark = f"If the data is right, run {case.command('mark', 'expected')}, or mark it new-normal."
    sql = [case.repairs.rows_by_day(timestamp)] if (timestamp := case.dossier.root_timestamp) else []
    return _Opinion(f"{case.table} {what}.", 0.7, [step, mark], sql)


def _values(case: _Case) -> _Opinion:
    head = case.head
    guesses = {
        Symptom.DUPLICATES: "Rows were probably loaded twice, or a join multiplies them.",
        Symptom.ORPHANS: "The table that they refer to is probably behind, or has lost rows.",
    }
    nulls = "Its source has probably stopped sending the field, or renamed it." if "null" in head.check else ""
    guess = guesses.get(Symptom(head.symptom)) or nulls or "Its source or its transformation has probably changed."
    look = case.repairs.duplicates if head.symptom == Symptom.DUPLICATES else case.repairs.commonest_values
    settle = (
        f"run {case.command('mark', 'new-normal')}" if "metric" in case.details else "change the rule in weirkeep.yaml"
    )
    steps = [f"Compare recent rows of {head.label} with the source.", f"If the data is right, {settle}."]
    return _Opinion(
        f"{head.label} fails its {head.check} check. {guess}", 0.6, steps, [look(head.part)] if head.part else []
    )


def _unreadable(case: _Case) -> _Opinion:
    cause = f"{case.table} could not be checked since {case.head.onset:%Y-%m-%d %H:%M} UTC: {case.head.message}"
    return _Opinion(cause, 0.9, [f"Mend that, or stop watching the table with {case.command('unenroll')}."])


_BY_SYMPTOM: Mapping[Symptom, Callable[[_Case], _Opinion]] = {
    Symptom.DOWN: _down,
    Symptom.STOPPED: _stopped,
    Symptom.DROPPED: _dropped,
    Symptom.STALE: _stale,
    Symptom.UNREADABLE: _unreadable,
    **dict.fromkeys((Symptom.RESHAPED, Symptom.EXTENDED), _reshaped),
    **dict.fromkeys((Symptom.EMPTY, Symptom.FEWER_ROWS, Symptom.MORE_ROWS), _volume),
    **dict.fromkeys((Symptom.DUPLICATES, Symptom.ORPHANS, Symptom.VALUES), _values),
}
