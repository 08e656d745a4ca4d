"""The assessment of the whole estate."""

from dataclasses import replace
from typing import TYPE_CHECKING

from weirkeep.app.project import Project
from weirkeep.app.response.connection_dossiers import lineage_gaps
from weirkeep.app.response.pipeline import update_incidents
from weirkeep.app.response.scopes import has_connectors
from weirkeep.app.status import latest_findings
from weirkeep.catalog.lineage.graph import load_graph
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ForbiddenError
from weirkeep.core.refs import WHOLE_PROJECT
from weirkeep.discovery.proposals import unanswered
from weirkeep.monitoring.response.assessment import Estate, assess_estate
from weirkeep.monitoring.stored import watermarks
from weirkeep.runtime.assessments import Assessment, latest_assessments, save_assessment
from weirkeep.runtime.incidents.stored import load_incidents
from weirkeep.runtime.proposals import Stage, load_proposals
from weirkeep.runtime.roles import ASSESSMENT

if TYPE_CHECKING:
    from weirkeep.app.response.consulting import ClientSupplier


def assess_everything(project: Project, actor: Actor, supply: "ClientSupplier | None" = None) -> Assessment:
    require(actor, Access.EDITOR, "assess the estate")
    if not ASSESSMENT.may_run(project.settings.policy):
        raise ForbiddenError("policy.agents leaves out assessment.", "Add it there, in weirkeep.yaml.")
    estate = _survey(project, actor)
    assessment = assess_estate(estate, project.clock())
    if project.settings.model.name and estate.incidents:
        assessment = _with_model(project, estate, assessment, supply)
    with project.store.write() as transaction:
        save_assessment(transaction, assessment)
        return latest_assessments(transaction, WHOLE_PROJECT)[0]


def _survey(project: Project, actor: Actor) -> Estate:
    parents, new, unwatched, gaps = [], [], [], []
    for connection in (connections := project.connections()):
        update_incidents(project, actor, connection.name)
        with project.store.read() as transaction:
            watched, graph = (
                {mark.name for mark in watermarks(transaction, connection)},
                load_graph(transaction, connection),
            )
            above = {parent for name in watched for parent in graph.parents.get(name, ())}
            parents += [f"{connection.name}: {name}" for name in above - watched]
            found = unanswered(transaction, connection) if watched else []
            new += [f"{connection.name}: {table.name}" for table in found if table.name not in watched]
            unwatched += [] if watched else [connection.name]
            gaps += lineage_gaps(transaction, connection)
    findings = latest_findings(project, actor) if len(unwatched) < len(connections) else []
    connectors = _connector_standings(project, actor)
    with project.store.read() as transaction:
        waiting = len(load_proposals(transaction, stages=[Stage.PROPOSED]))
        return Estate(load_incidents(transaction), findings, parents, new, unwatched, waiting, gaps, connectors)


def _connector_standings(project: Project, actor: Actor) -> dict[str, str]:
    if not has_connectors(project):
        return {}
    from weirkeep.app.connectors.health import connector_health

    return {each.id: each.status for each in connector_health(project, actor, refresh=True)}


def _with_model(project: Project, estate: Estate, by_rules: Assessment, supply: "ClientSupplier | None") -> Assessment:
    from weirkeep.app.response.consulting import open_reasoner
    from weirkeep.monitoring.response import questions
    from weirkeep.runtime.reasoning import Question

    facts = {
        "incidents": questions.incidents_in_brief(estate.incidents),
        "rules_assessment": by_rules.summary,
        "not_known": by_rules.missing_data,
    }
    with open_reasoner(project, supply) as reasoner:
        question = Question(ASSESSMENT, WHOLE_PROJECT, questions.ASSESS, facts, by_rules.evidence)
        answer = reasoner.ask(question, questions.Assessed)
    return replace(by_rules, fallback_reason=answer) if isinstance(answer, str) else answer.added_to(by_rules)
