"""Views of a part of the graph: around an entity, simplified, along paths, or of one community."""

from collections import defaultdict
from collections.abc import Sequence

from weirkeep.app.knowledge import insights, questions
from weirkeep.app.knowledge.algorithms import communities_in, rounded
from weirkeep.app.knowledge.insights import Size, View
from weirkeep.app.knowledge.studies import Study, study_of, study_with
from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.core.errors import NotFoundError
from weirkeep.core.numbering import number_in
from weirkeep.core.wording import clipped
from weirkeep.knowledge.analysis.cropping import crop
from weirkeep.knowledge.analysis.simplifying import Picture, links_of, simplify


def explore(project: Project, actor: Actor, asked: questions.Around) -> View:
    study, (focus,) = study_with(project, actor, asked.namespace, entity=asked.entity)
    return _view(study, _whole(study), focus, asked.max_hops, asked.limit)


def simplify_network(project: Project, actor: Actor, asked: questions.Simplifying) -> View:
    study, (focus,) = study_with(project, actor, asked.namespace, entity=asked.entity)
    leads, opened = [lead.entity for lead in study.pass_throughs()], frozenset(asked.opened)
    picture = study.once(("simplified", opened), lambda: simplify(study.network, leads, opened))
    if unknown := sorted(opened.difference(picture.opened)):
        fix = "Ids such as chain_12 change with the graph. Ask without it to see them."
        raise NotFoundError(f"There is no fold '{clipped(unknown[0], 40)}'.", fix, field="opened")
    sizes = {"whole": _size(_whole(study)), "simplified": _size(picture)}
    return _view(study, picture, focus, asked.max_hops, asked.limit).model_copy(update=sizes)


def view_of_community(project: Project, actor: Actor, namespace: str | None, number: int, most: int) -> View:
    study = study_of(project, actor, namespace)
    if not 0 < number <= len(found := communities_in(study)):
        raise NotFoundError(f"There is no community {number}.", "Their numbers change with the graph.")
    return _view(study, Picture(found[number - 1], links_of(study.network.among(found[number - 1]))), None, 0, most)


def view_of_paths(project: Project, actor: Actor, namespace: str, paths: Sequence[insights.Path]) -> View:
    leads = {lead.entity for lead in study_of(project, actor, namespace).pass_throughs()}
    along = {entity.id: entity for path in paths for entity in path.entities}
    shown = [
        insights.Shown(**dict(each), is_lead=number_in(id, "ent") in leads, beyond=0) for id, each in along.items()
    ]
    # Paths can use different payments between the same two. The link with the most is drawn.
    every = sorted((link for path in paths for link in path.links), key=lambda link: link.count)
    links = list({(link.source_id, link.target_id, link.type): link for link in every}.values())
    size = Size(entities=len(shown), links=len(links))
    return View(namespace=namespace, entities=shown, links=links, folds=[], whole=size)


def _whole(study: Study) -> Picture:
    return study.once("whole", lambda: Picture(list(study.network.graph), links_of(study.network.ties)))


def _size(picture: Picture) -> Size:
    return Size(entities=len(picture.entities), links=len(picture.links))


def _view(study: Study, picture: Picture, focus: int | None, hops: int, most: int) -> View:
    part, leads = crop(picture, focus, hops, most), {lead.entity for lead in study.pass_throughs()}
    inside, beyond = set(part.entities), defaultdict(set)
    for link in picture.links:
        if (link.source in inside) != (link.target in inside):
            beyond[link.source].add(link.target)
            beyond[link.target].add(link.source)
    return View(
        namespace=study.namespace,
        focus=study.brief(focus) if focus else None,
        entities=[
            insights.Shown(
                **dict(study.brief(entity)),
                is_lead=entity in leads,
                beyond=len(beyond[entity]),
                fold=part.standing_for[entity].id if entity in part.standing_for else None,
            )
            for entity in part.entities
        ],
        links=[
            insights.Link(
                source_id=f"ent_{link.source}",
                target_id=f"ent_{link.target}",
                type=link.type,
                amount=rounded(link.amount),
                count=link.size,
                via=list(map(study.brief, link.via)),
                fold=link.fold or None,
            )
            for link in part.links
        ],
        folds=[insights.Fold(id=f.id, kind=f.kind, members=list(map(study.brief, f.members))) for f in part.folds],
        whole=_size(picture),
    )
