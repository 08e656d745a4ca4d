"""The algorithms, each on one namespace that the actor may read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

from weirkeep.app.knowledge import insights, questions
from weirkeep.app.knowledge.browsing import type_names
from weirkeep.app.knowledge.insights import Answer
from weirkeep.app.knowledge.studies import Study, study_of, study_with
from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import figure
from weirkeep.knowledge.analysis import centrality, structure
from weirkeep.knowledge.analysis.flows import Flow, money_flows
from weirkeep.knowledge.analysis.network import Tie, total
from weirkeep.knowledge.analysis.pass_throughs import PassThrough
from weirkeep.knowledge.analysis.signs import TITLES

Found = TypeVar("Found")
Item = TypeVar("Item")


def pagerank(project: Project, actor: Actor, asked: questions.Influence) -> Answer[insights.Scored]:
    study, types = study_of(project, actor, asked.namespace), _types(asked)
    scores = study.once(
        ("pagerank", types, asked.funders, asked.by_amount),
        lambda: centrality.pagerank(study.only(types), towards_sources=asked.funders, by_amount=asked.by_amount),
    )
    return _ranked(study, asked, scores)


def betweenness(project: Project, actor: Actor, asked: questions.Ranking) -> Answer[insights.Scored]:
    study, types = study_of(project, actor, asked.namespace), _types(asked)
    scores, is_sampled = study.once(("betweenness", types), lambda: centrality.betweenness(study.only(types)))
    note = "The graph is large, so the scores are estimated from a sample." if is_sampled else ""
    return _ranked(study, asked, {entity: score for entity, score in scores.items() if score}, note)


def detect_communities(project: Project, actor: Actor, asked: questions.Communities) -> Answer[insights.Group]:
    study = study_of(project, actor, asked.namespace)
    return _grouped(study, asked, communities_in(study, _types(asked), asked.resolution))


def communities_in(study: Study, types: tuple[str, ...] = (), resolution: float = 1.0) -> list[list[int]]:
    return study.once(("louvain", types, resolution), lambda: structure.communities(study.only(types), resolution))


def connected_components(project: Project, actor: Actor, asked: questions.Grouping) -> Answer[insights.Group]:
    study = study_of(project, actor, asked.namespace)
    return _grouped(study, asked, structure.components(study.only(_types(asked))))


def shortest_paths(project: Project, actor: Actor, asked: questions.Between) -> Answer[insights.Path]:
    study, (source, target) = study_with(project, actor, asked.namespace, source=asked.source, target=asked.target)
    if not source or not target or source == target:
        raise InvalidInputError("A path needs two different entities.", "Give a source and a target.", field="target")
    network = study.only(_types(asked))

    def path(entities: list[int]) -> insights.Path:
        ties = (tie for one, other in pairwise(entities) for tie in network.ties_of[one] if other in tie[:2])
        along = [study.brief(entity) for entity in entities]
        summary = " - ".join(each.name for each in along)
        return insights.Path(summary=summary, hops=len(entities) - 1, entities=along, links=links_of(ties))

    return _answer(study, structure.shortest_paths(network, source, target, asked.limit + 1), asked.limit, path)


def similar_entities(project: Project, actor: Actor, asked: questions.Alike) -> Answer[insights.Similar]:
    study, (entity,) = study_with(project, actor, asked.namespace, entity=asked.entity)
    if not entity:
        raise InvalidInputError("No entity was named.", "Give an id or a name.", field="entity")

    def similar(found: structure.Likeness) -> insights.Similar:
        shared, who = [study.brief(each) for each in found.shared[:10]], dict(study.brief(found.entity))
        return insights.Similar(**who, score=round(found.score, 4), shared_count=len(found.shared), shared=shared)

    return _answer(study, structure.similar(study.only(_types(asked)), entity, asked.limit + 1), asked.limit, similar)


def trace_money_flows(project: Project, actor: Actor, asked: questions.Tracing) -> Answer[insights.MoneyFlow]:
    study, (source, target) = study_with(project, actor, asked.namespace, source=asked.source, target=asked.target)
    if source == target:
        raise InvalidInputError("The source and the target are one entity.", "Leave one of them out.", field="target")

    def shown(flow: Flow) -> insights.MoneyFlow:
        along, ties = [study.brief(each) for each in flow.entities], [tie for step in flow.steps for tie in step]
        return insights.MoneyFlow(
            summary=" → ".join(each.name for each in along),
            hops=len(flow.steps),
            entities=along,
            links=links_of(ties),
            amount=rounded(flow.amount),
            is_dated=all(tie.on for tie in ties),
        )

    flows, is_cut = money_flows(study.network, source, target, asked.max_hops, asked.limit)
    note = "An amount is the most that can have gone the whole way. Paths can share a payment, so do not add them up."
    return _answer(study, flows, asked.limit, shown, note).model_copy(update={"has_more": is_cut})


def detect_pass_throughs(project: Project, actor: Actor, asked: questions.Listing) -> Answer[insights.PassThroughLead]:
    study = study_of(project, actor, asked.namespace)
    return _answer(study, study.pass_throughs(), asked.limit, lambda lead: lead_of(study, lead), insights.CAUTION)


def lead_of(study: Study, lead: PassThrough) -> insights.PassThroughLead:
    who, money = study.brief(lead.entity), "It both receives and pays, in amounts that are not known."
    if lead.received and lead.paid:
        money = f"It received {figure(lead.received)} and paid out {figure(lead.paid)}."
    return insights.PassThroughLead(
        **dict(who),
        summary=f"{who.name} may be a pass-through: it shows {len(lead.holding)} of the 5 signs. {money}",
        sign_count=len(lead.holding),
        received=rounded(lead.received),
        paid=rounded(lead.paid),
        passed_on=lead.passed_on and round(lead.passed_on, 4),
        signs=[
            insights.Evidence(heuristic=name, title=TITLES[name], holds=holds, evidence=evidence)
            for name, holds, evidence in lead.signs
        ],
    )


def links_of(ties: Iterable[Tie]) -> list[insights.Link]:
    alike: dict[tuple[int, int, str], list[Tie]] = {}
    for tie in ties:
        alike.setdefault((tie.source, tie.target, tie.type), []).append(tie)
    return [
        insights.Link(
            source_id=f"ent_{source}",
            target_id=f"ent_{target}",
            type=kind,
            amount=rounded(total(found)),
            count=len(found),
            first_date=min((tie.on for tie in found if tie.on), default=None),
            last_date=max((tie.on for tie in found if tie.on), default=None),
        )
        for (source, target, kind), found in alike.items()
    ]


def rounded(amount: float | None) -> float | None:
    return amount and round(amount, 6)


def _types(asked: questions.OnTies) -> tuple[str, ...]:
    return tuple(sorted(type_names(asked.relationship_types, "relationship_types")))


def _ranked(
    study: Study, asked: questions.Ranking, scores: Mapping[int, float], note: str = ""
) -> Answer[insights.Scored]:
    kinds, network = type_names(asked.entity_types, "entity_types"), study.only(_types(asked))
    wanted = (entity for entity in scores if not kinds or network.nodes[entity].kind in kinds)

    def scored(entity: int) -> insights.Scored:
        score = float(f"{scores[entity]:.6g}")
        return insights.Scored(**dict(study.brief(entity)), score=score, neighbours=network.degree(entity))

    return _answer(study, sorted(wanted, key=lambda entity: (-scores[entity], entity)), asked.limit, scored, note)


def _grouped(study: Study, asked: questions.Grouping, groups: Sequence[list[int]]) -> Answer[insights.Group]:
    def group(numbered: tuple[int, list[int]]) -> insights.Group:
        number, members = numbered
        shown = [study.brief(member) for member in members[: asked.members]]
        return insights.Group(number=number, name=shown[0].name, size=len(members), members=shown)

    return _answer(study, list(enumerate(groups, 1)), asked.limit, group)


def _answer(
    study: Study, found: Sequence[Found], limit: int, show: Callable[[Found], Item], note: str = ""
) -> Answer[Item]:
    results = [show(each) for each in found[:limit]]
    return Answer(
        namespace=study.namespace,
        results=results,
        count=len(results),
        has_more=len(found) > limit,
        note=note if results else "",
    )
