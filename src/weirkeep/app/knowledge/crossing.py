"""What a step finds in its own data: `extract_entities` and `cross_reference`."""

from collections import defaultdict
from collections.abc import Sequence

from weirkeep.agents.values import Record
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.knowing import CrossReference, Extract, Extracted, Match, Matches
from weirkeep.app.knowledge.browsing import type_names
from weirkeep.app.knowledge.extracting import as_named, facts_of, is_entity, layout_for, with_relationship
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import listed
from weirkeep.knowledge.extraction.matching import matching_names
from weirkeep.knowledge.extraction.records import entities_in, field_names
from weirkeep.knowledge.graph.facts import Named
from weirkeep.knowledge.graph.index import Index
from weirkeep.knowledge.graph.namespaces import weights_of
from weirkeep.knowledge.resolution import Candidate, decide


def extract(step: StepContext, asked: Extract) -> Extracted:
    types, fields = type_names(asked.entity_types, "entity_types"), field_names(asked.data)
    layout = layout_for(step, asked.data, step.origins, types, asked.fields)
    if asked.relationship_type:
        layout = with_relationship(layout, type_names([asked.relationship_type], "relationship_type")[0], types, fields)
    facts = facts_of(step, asked.data, layout, asked.method)
    named = {n.identity: n for n in facts.entities if n.names_someone and (not types or n.type in types)}
    links = [
        {
            **link.model_dump(),
            "source": link.source.name,
            "target": link.target.name,
            "source_entity": link.source.model_dump(),
            "target_entity": link.target.model_dump(),
        }
        for link in facts.relationships
        if link.source.names_someone and link.target.names_someone
        if link.source.identity in named or link.target.identity in named
    ]
    for note in facts.notes:
        step.note(note)
    if asked.data and not named:
        step.note(f"No such names were found in {listed(fields, 20)}. If a field holds them, name it in `fields`.")
    entities = [each.model_dump() for each in named.values()]
    return Extracted.model_validate({"entities": entities, "relationships": links, "count": len(named)})


def cross_reference(step: StepContext, asked: CrossReference) -> Matches:
    left, *rest = asked.datasets or [asked.dataset_a, asked.dataset_b]
    if not left or not any(rest):
        return Matches(matches=[], unmatched=left, count=0)
    ones, held = _names(step, left, asked.field_a, "field_a")
    others: list[Named] = []
    theirs: list[list[Record]] = []
    for records in rest:
        names, places = _names(step, records, asked.field_b, "field_b")
        others += names
        theirs += [[records[at] for at in each] for each in places]
    matches, matched = list[Match](), set[int]()
    with step.project.store.read() as transaction:
        judging = weights_of(transaction, step.owner), Index(transaction, step.owner), step.project.settings.entities
        for one, other, score in matching_names(ones, others, asked.match_strategy, asked.threshold):
            decision = decide(ones[one].mention, [Candidate(other, [others[other].mention])], *judging)[0]
            if decision.namesake:
                continue
            if len(matches) + len(held[one]) * len(theirs[other]) > limits.NAME_MATCHES:
                raise InvalidInputError(
                    f"There are over {limits.NAME_MATCHES:,} matches.", "Filter or dedupe the data first."
                )
            pair = {"name": ones[one].name, "matched_name": others[other].name, "type": ones[one].type}
            odds = {"score": score, "probability": min(round(decision.probability, 3), 0.999)}
            matches += [
                Match(**pair, **odds, record=left[at], matched_record=record)
                for at in held[one]
                for record in theirs[other]
            ]
            matched.update(held[one])
    matches.sort(key=lambda match: (-match.probability, -match.score))
    unmatched = [record for at, record in enumerate(left) if at not in matched]
    return Matches(matches=matches, unmatched=unmatched, count=len(matches))


def _names(
    step: StepContext, records: Sequence[Record], field: str | None, option: str
) -> tuple[list[Named], list[list[int]]]:
    """The distinct ones, and for each the positions of its records."""
    if all(map(is_entity, records)):
        found = [[as_named(record)] for record in records]
    else:
        layout = layout_for(step, records, step.origins, named_fields=[field] if field else [])
        if not layout.entities:
            cause = f"None of the fields {listed(field_names(records), 20)} is known to hold a name."
            raise InvalidInputError(cause, f"Name one in {option}.")
        found = [
            [named for name, held in each.items() if field in (None, name) for named, _ in held]
            for each in entities_in(records, layout)
        ]
    names, places = {}, defaultdict(list)
    for at, each in enumerate(found):
        for identity, named in {named.identity: named for named in each if named.names_someone}.items():
            names[identity] = named
            places[identity].append(at)
    return list(names.values()), list(places.values())
