"""Each agent's second opinion from a model. It comes after the alerts have gone, so a slow model delays none."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import islice

from openai import OpenAI

from weirkeep.app.project import Project
from weirkeep.app.response.correlation import incident_lease
from weirkeep.app.response.reasoning import unreasoned
from weirkeep.app.response.scope import Briefing, WatchedScope
from weirkeep.app.response.scopes import Where, watched_scope_of
from weirkeep.core.errors import WeirkeepError
from weirkeep.llm.client import open_client
from weirkeep.monitoring.response import questions
from weirkeep.monitoring.response.dossier import Dossier
from weirkeep.runtime.action_tools import ModelLimits, propose_tool
from weirkeep.runtime.assessments import latest_assessments, save_assessment
from weirkeep.runtime.audit import Entry, read_log, record
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.runtime.incidents.stored import change_incident, get_incident, load_incidents, note_reasoned
from weirkeep.runtime.proposals import Proposal, Stage, load_proposals, move
from weirkeep.runtime.reasoning import Question, Reasoner
from weirkeep.runtime.roles import ASSESSMENT, CORRELATION, DIAGNOSIS, HEALTH, RECOVERY, Role
from weirkeep.runtime.tools import ToolRegistry
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease

ClientSupplier = Callable[[], AbstractContextManager[OpenAI]]
# The worst ones. The others have their turn at the next run.
_INCIDENTS_PER_RUN = 5
_RETRY_SECONDS = 3 * 3600


@contextmanager
def open_reasoner(project: Project, supply: ClientSupplier | None = None) -> Iterator[Reasoner]:
    """Without a client it answers every question with the reason why."""
    settings = project.settings.model
    with ExitStack() as stack:
        client: OpenAI | str
        try:
            client = stack.enter_context(supply() if supply else open_client(settings))
        except WeirkeepError as error:
            client = str(error)
        yield Reasoner(client, settings, project.store, project.clock)


def consult(project: Project, where: Where, role: Role, reasoner: Reasoner) -> None:
    """Asks once for each state of the evidence. Whatever goes wrong, the rules' answer stands, with the reason."""
    if not role.may_run(project.settings.policy):
        return
    scope = watched_scope_of(project, where)
    with scope.lease_on("asking the model about") as lease:
        _CONSULTATIONS[role](_Consultation(project, scope, role, reasoner, lease))


@dataclass(frozen=True)
class _Consultation:
    project: Project
    scope: WatchedScope
    role: Role
    reasoner: Reasoner
    lease: Lease

    def relate(self) -> None:
        with self.project.store.read() as transaction:
            incidents = load_incidents(transaction, self.scope.ref)
        if len(incidents) < 2 or not (unasked := [i for i in incidents if self._key not in (i.reasoned or {})]):
            return
        brief = questions.incidents_in_brief(incidents)
        ids = [entry["id"] for entry in brief]
        question = Question(self.role, self.scope.ref, questions.RELATE, {"incidents": brief}, ids)
        answer = self.reasoner.ask(question, questions.Related)
        with self.lease.write() as transaction:
            for incident in unasked:
                note_reasoned(transaction, incident, self._key, "asked")
            if isinstance(answer, str):
                self._say_rules_stand(transaction, question, answer)
                return
            for incident in incidents:
                related = [
                    {"id": other, "rationale": pair.rationale, "confidence": pair.confidence}
                    for pair in answer.pairs
                    for other in pair.incidents
                    if incident.id in pair.incidents and other != incident.id
                ]
                change_incident(transaction, incident, related=related)

    def diagnose(self) -> None:
        for dossier, basis in self._dossiers():
            question = self._question(dossier, questions.DIAGNOSE)
            answer = self.reasoner.ask(question, questions.Diagnosed)
            added = {"fallback_reason": answer} if isinstance(answer, str) else {"by_model": answer.model_dump()}
            with incident_lease(self.scope) as lease, lease.write() as transaction:
                incident = get_incident(transaction, dossier.incident.id)
                if incident.diagnosis and (incident.reasoned or {}).get(self.role.name) == basis:
                    by_rules = {name: value for name, value in incident.diagnosis.items() if name != "fallback_reason"}
                    self._note(transaction, incident, basis, answer, diagnosis={**by_rules, **added})
                if isinstance(answer, str):
                    self._say_rules_stand(transaction, question, answer)

    def assess(self) -> None:
        for dossier, basis in self._dossiers():
            with self.project.store.read() as transaction:
                written = latest_assessments(transaction, dossier.incident.ref)
            if not written:
                continue
            question = self._question(dossier, questions.ASSESS)
            question = replace(question, facts={**question.facts, "rules_assessment": written[0].summary})
            answer = self.reasoner.ask(question, questions.Assessed)
            better = (
                replace(written[0], fallback_reason=answer) if isinstance(answer, str) else answer.added_to(written[0])
            )
            with self.lease.write() as transaction:
                save_assessment(transaction, replace(better, created_at=self.project.clock()))
                self._note(transaction, dossier.incident, basis, answer)

    def propose(self) -> None:
        for dossier, basis in self._dossiers():
            briefing = self.scope.brief(dossier, proposing=True)
            question = self._question(dossier, briefing.how_to_propose or "", briefing)
            with self.project.store.read() as transaction:
                earlier = load_proposals(transaction, self.scope.ref, [Stage.PROPOSED])
            answer = self.reasoner.ask(question, questions.Remarked) if briefing.how_to_propose else None
            with self.lease.write() as transaction:
                self._note(transaction, dossier.incident, basis, answer)
                if isinstance(answer, str):
                    self._withdraw_since(transaction, earlier)
                    self._say_rules_stand(transaction, question, answer)

    def explain_failures(self) -> None:
        with self.project.store.read() as transaction:
            failed = load_proposals(transaction, self.scope.ref, [Stage.FAILED, Stage.ROLLED_BACK])
            latest = [(p, read_log(transaction, subject=p.ref, limit=1)) for p in failed[-_INCIDENTS_PER_RUN:]]
        for proposal, [entry] in latest:
            if entry.actor != self.role.actor or entry.action not in ("proposal.failed", "proposal.rolled_back"):
                continue
            facts = {
                "id": proposal.id,
                "change": proposal.summary,
                "reason": proposal.reason,
                "outcome": proposal.outcome,
            }
            question = Question(self.role, proposal.ref, questions.EXPLAIN, facts, [proposal.id])
            answer = self.reasoner.ask(question, questions.Remarked)
            with self.lease.write() as transaction:
                if isinstance(answer, str):
                    self._say_rules_stand(transaction, question, answer)
                else:
                    said = (proposal.ref, answer.remark, answer.evidence)
                    record(transaction, Entry(self.project.clock(), self._key, "proposal.explained", *said))

    @property
    def _key(self) -> str:
        return f"model:{self.role.name}"

    def _dossiers(self) -> list[tuple[Dossier, str]]:
        with self.project.store.read() as transaction:
            waiting = unreasoned(transaction, self.scope, self._key)
            due = (
                (d, basis) for d, basis in waiting if (d.incident.reasoned or {}).get(self._key) != self._failed(basis)
            )
            return list(islice(due, _INCIDENTS_PER_RUN))

    def _failed(self, basis: str) -> str:
        """Noted in place of the basis after a failure, so that the model is asked again in a few hours."""
        return f"{basis} failed in period {self.project.clock().timestamp() // _RETRY_SECONDS:.0f}"

    def _note(self, transaction: Transaction, incident: Incident, basis: str, answer: object, **values: object) -> None:
        note_reasoned(
            transaction, incident, self._key, self._failed(basis) if isinstance(answer, str) else basis, **values
        )

    def _question(self, dossier: Dossier, instructions: str, briefing: Briefing | None = None) -> Question:
        """Every role gets the same registry, which offers and allows each only what its level does."""
        briefing = briefing or self.scope.brief(dossier, proposing=False)
        limits = ModelLimits(briefing.targets, briefing.evidence)
        proposing = propose_tool(
            self.lease, self.scope.ref, self.scope.remedies(), self.project.settings.policy, self._key, limits
        )
        facts, tools = (
            {**questions.incident_facts(dossier), **briefing.facts},
            ToolRegistry([*briefing.tools, proposing]),
        )
        return Question(self.role, dossier.incident.ref, instructions, facts, briefing.evidence, tools)

    def _withdraw_since(self, transaction: Transaction, earlier: list[Proposal]) -> None:
        for proposal in load_proposals(transaction, self.scope.ref, [Stage.PROPOSED]):
            if proposal.actor == self._key and proposal not in earlier:
                why = "Withdrawn: the model's answer was not valid."
                move(transaction, proposal, Stage.EXPIRED, self.role.actor, self.project.clock(), why)

    def _say_rules_stand(self, transaction: Transaction, question: Question, why: str) -> None:
        message = f"The rules' answer stands for {self.role.name}. {why}"
        record(transaction, Entry(self.project.clock(), self.role.actor, "model.unused", question.subject, message))
        self.project.reporter.notice(message)


_CONSULTATIONS: Mapping[Role, Callable[[_Consultation], None]] = {
    CORRELATION: _Consultation.relate,
    DIAGNOSIS: _Consultation.diagnose,
    ASSESSMENT: _Consultation.assess,
    HEALTH: _Consultation.propose,
    RECOVERY: _Consultation.explain_failures,
}
