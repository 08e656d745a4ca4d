"""The part of a picture that is small enough to look at."""

from collections import defaultdict, deque

from weirkeep.knowledge.analysis.simplifying import Picture


def crop(picture: Picture, focus: int | None, hops: int, most: int) -> Picture:
    """Outwards from `focus`, the largest amounts first. Without one, from the best connected, while there is room."""
    beside: dict[int, list[int]] = defaultdict(list)
    for link in sorted(picture.links, key=lambda link: -(link.amount or 0)):
        beside[link.source].append(link.target)
        beside[link.target].append(link.source)
    starts = sorted(picture.entities, key=lambda one: -len(beside[one])) if focus is None else _places(picture, focus)
    kept: dict[int, int] = {}
    for start in starts:
        waiting = deque([(start, 0)])
        while waiting and len(kept) < most:
            entity, distance = waiting.popleft()
            if entity not in kept:
                kept[entity] = distance
                waiting += [(other, distance + 1) for other in beside[entity] if focus is None or distance < hops]
    links = [link for link in picture.links if link.source in kept and link.target in kept]
    standing_for = {head: fold for head, fold in picture.standing_for.items() if head in kept}
    shown = {link.fold for link in links} | {fold.id for fold in standing_for.values()}
    return Picture(list(kept), links, standing_for, [fold for fold in picture.folds if fold.id in shown])


def _places(picture: Picture, entity: int) -> list[int]:
    """Where an entity is in the picture, if it was folded away."""
    fold = next((fold for fold in picture.folds if entity in fold.members), None)
    if not fold:
        return [entity]
    return list(dict.fromkeys(link.source for link in picture.links if link.fold == fold.id)) or fold.members[:1]
