"""The loop: what an execution has found goes into its owner's namespace."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from weirkeep.agents.outputs.blocks import is_report
from weirkeep.agents.values import Origin, records_in
from weirkeep.app.actions.catalog import FAMILY_OF
from weirkeep.app.actions.context import Earlier, StepContext
from weirkeep.app.knowledge.browsing import type_names
from weirkeep.app.knowledge.extracting import as_links, facts_of, layout_for, source_of
from weirkeep.app.knowledge.following import follow_change
from weirkeep.app.knowledge.loading import add_records
from weirkeep.app.owners import owner_to_change
from weirkeep.knowledge.extraction.records import field_names
from weirkeep.knowledge.graph.facts import Facts
from weirkeep.knowledge.graph.records import Discovery, Provenance

_EXTRACTING = "extract_entities"
# Built-in actions that fetch. What the others give is worked out from something earlier, or comes from the graph.
_FETCHING = ("call_connector", "detect_new_data", "search_documents", "search_web", "fetch_page")


class _Data(NamedTuple):
    value: Any
    origins: Sequence[Origin]
    # Whether the playbook named it for the graph.
    was_asked: bool


def enrich_graph(
    step: StepContext, data: Any, entity_types: Collection[str] = (), relationship_types: Collection[str] = ()
) -> list[Discovery]:
    """Without `data`, or given a report, it takes all that the earlier steps fetched or extracted."""
    project, found = step.project, list[Discovery]()
    namespace = owner_to_change(project, step.actor, "add to the knowledge graph")
    kinds = type_names(entity_types, "entity_types"), type_names(relationship_types, "relationship_types")
    has_names = False
    for each in _everything(step) if data is None or is_report(data) else _given(step, data):
        facts, origin = _facts(step, each)
        facts = facts.only(*kinds)
        for note in facts.notes:
            step.note(note)
        if not any(named.names_someone for named in facts.entities):
            continue
        has_names = True
        if step.dry_run:
            step.note(f"Would load {facts.size()} from {origin.source} into the knowledge graph.")
            continue
        provenance = Provenance(**dict(origin), execution_id=step.execution_id or None)
        by_name = not step.agent or step.agent.profile.knowledge_config.entity_resolution
        options: dict[str, Any] = {"checkpoint": step.checkpoint, "follow": False, "by_name": by_name}
        found.append(add_records(project, step.actor, facts, provenance, **options))
        step.note(f"Knowledge graph, from {origin.source}: {found[-1].summary}")
    for note in follow_change(project, step.actor, namespace) if found else ():
        step.note(note)
    if data is None and not has_names and step.earlier():
        step.note("No step gave a name for the knowledge graph. A connector declares its names in entity_extraction.")
    return found


def _everything(step: StepContext) -> Iterator[_Data]:
    for each in step.earlier():
        if each.action in (_EXTRACTING, *_FETCHING) or each.action not in FAMILY_OF:
            yield from _parts(each, was_asked=False)


def _given(step: StepContext, data: Any) -> Iterator[_Data]:
    """An earlier step's output is taken with that step's own origins, and entities with their relationships."""
    same = next((each for each in step.earlier() if data in (each.output, records_in(each.output))), None)
    if same is None:
        yield _Data(data, step.origins, was_asked=True)
    elif same.action == _EXTRACTING or FAMILY_OF.get(same.action) not in ("knowing", "graph_analysis"):
        yield from _parts(same, was_asked=True)


def _parts(earlier: Earlier, *, was_asked: bool) -> Iterator[_Data]:
    """The items of a repeated step are separate queries, so a gift that two of them return is one gift."""
    output = earlier.output
    is_repeated = isinstance(output, dict) and output.keys() == {"results", "count", "outputs"}
    for value in output["outputs"] if is_repeated else [output]:
        if value is not None:
            yield _Data(value, earlier.origins, was_asked)


def _facts(step: StepContext, data: _Data) -> tuple[Facts, Origin]:
    items = records_in(data.value)
    records = [{"text": item} if isinstance(item, str) else item for item in ([data.value] if items is None else items)]
    # What the graph itself has given is not news to it.
    records = [record for record in records if isinstance(record, dict) and not {"namespace", "stale"} <= record.keys()]
    facts = facts_of(step, records, layout_for(step, records, data.origins, was_asked=data.was_asked))
    source = source_of(step, field_names(records), data.origins)
    if isinstance(data.value, dict) and (links := as_links(data.value)):
        # Its payments may have been summed on the way, and the connector's own records are loaded anyway.
        is_covered = not data.was_asked and source is not None and bool(source[1].entity_extraction)
        facts = replace(facts, relationships=[link for link in links if not (is_covered and link.amount is not None)])
    own = Origin(source=step.playbook or "playbook", at=step.project.clock())
    return facts, source[0] if source else next(iter(data.origins), own)
