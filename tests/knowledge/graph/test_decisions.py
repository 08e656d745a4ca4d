from random import Random

import pytest

from tests.support.knowing import ALL, gift, org, person
from weirkeep.app import inbox
from weirkeep.app.knowledge.merging import list_decisions, merge_entities, separate_entities, undo_decision
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import ConflictError
from weirkeep.store.tables.graph import entities, key_counts, keys, mentions, relationships

ONE, OTHER = person("Odalys Vanterpool", "Harbor Light Fund"), person("VANTERPOOL, ODALYS", "Tessaly Freight")
WORDS = ["Tessaly", "Bramblewick", "Quillon", "Marrowgate", "Osprey", "Fennimore", "Juniper", "Kestrel"]


def stored(knower):
    """All that follows from the mentions and the decisions."""
    queries = [mentions.select(), relationships.select(), keys.select(), entities.select().filter_by(merged=False)]
    with knower.project.store.read() as transaction:
        return [
            sorted(str({**row._asdict(), "version": 0}) for row in transaction.execute(query))
            for query in (*queries, key_counts.select().where(key_counts.c.holders != 0))
        ]


@pytest.mark.parametrize("seed", range(3))
def test_merges_undone_in_any_order_restore_the_graph(knower, monkeypatch, seed):
    monkeypatch.setattr("weirkeep.app.knowledge.merging.follow_change", lambda *_: [])
    random, project = Random(seed), knower.project
    bodies = [org(form.format(word), {"city": word[::-1]}) for word in WORDS for form in ("{} Dairy", "{} DAIRY INC")]
    knower.add(*(gift(*random.sample(bodies, 2), random.randint(1, 3)) for _ in range(30)))
    states, made = [], []
    for _ in range(5):
        states.append(stored(knower))
        made.append(merge_entities(project, COMMAND_LINE, *random.sample([n.id for n in knower.graph().nodes], 2)))
        assert stored(knower) != states[-1]
    undo_decision(project, COMMAND_LINE, made.pop().id)
    assert stored(knower) == states[-1]
    for decision in random.sample(made, len(made)):
        undo_decision(project, COMMAND_LINE, decision.id)
    assert stored(knower) == states[0]


def test_undoing_the_resolvers_merge_takes_relationships_and_later_mentions_along(knower):
    first, second = org("Tessaly Freight", ein="41-2077311"), org("Marrowgate Haulage", ein="41-2077311")
    knower.add(gift(ONE, first, 5), gift(ONE, second, 7))
    [merged] = list_decisions(knower.project, COMMAND_LINE, ALL).items
    assert merged.probability > 0.95 and max(piece.weight for piece in merged.evidence) > 5
    knower.add(gift(ONE, org("MARROWGATE HAULAGE LLC"), 11))
    undo_decision(knower.project, COMMAND_LINE, merged.id, not_same=True)
    knower.add(gift(ONE, first, 5), org("Tessaly Freight Inc", ein="41-2077311"))
    assert (knower.show("Tessaly").received, knower.show("Marrowgate").received) == (5, 18)
    with pytest.raises(ConflictError, match="undone already"):
        undo_decision(knower.project, COMMAND_LINE, merged.id)


def test_an_approved_doubt_merges_and_is_asked_again_once_undone(knower):
    assert knower.add(ONE, OTHER).doubtful == 1
    [review] = knower.reviews()
    assert 0.7 <= review.probability < 0.95 and review.evidence
    assert (review.left.name, review.right.name) == (ONE.name, OTHER.name)
    assert inbox.approve(knower.project, COMMAND_LINE, review.proposal_id, shown_hash=review.hash).status == "verified"
    assert (knower.names(), knower.reviews()) == ([ONE.name], [])
    undo_decision(knower.project, COMMAND_LINE, knower.show("Odalys").decisions[0].id)
    assert (len(knower.names()), len(knower.reviews())) == (2, 1)


def test_a_rejected_doubt_is_remembered_through_other_merges(knower):
    project = knower.project
    knower.add(ONE, OTHER, person("Ignatius Brell"))
    inbox.reject(project, COMMAND_LINE, knower.reviews()[0].proposal_id)
    merge_entities(project, COMMAND_LINE, "ent_2", "ent_3")
    with pytest.raises(ConflictError, match="not the same") as refused:
        merge_entities(project, COMMAND_LINE, "ent_1", "ent_3")
    apart = separate_entities(project, COMMAND_LINE, "ent_1", "ent_2")
    assert apart.id in refused.value.fix
    undo_decision(project, COMMAND_LINE, apart.id)
    merge_entities(project, COMMAND_LINE, "ent_1", "ent_3")
    assert (len(knower.names()), inbox.list_proposals(project, COMMAND_LINE)) == (1, [])


def test_a_doubt_is_its_owners_alone_and_its_names_stay_out_of_the_audit_log(knower):
    owner, other = Actor("owner", Access.EDITOR), Actor("other", Access.EDITOR)
    knower.add(ONE, OTHER, actor=owner)
    assert inbox.list_proposals(knower.project, other) == []
    inbox.approve(knower.project, owner, inbox.list_proposals(knower.project, owner)[0].id)
    entries = inbox.audit_trail(knower.project, other, ALL).items
    assert "graph.merged" in [entry.action for entry in entries] and "odalys" not in str(entries).lower()


@pytest.mark.parametrize(
    ("other", "why"), [(ONE, "of the type"), (org("Tessaly Freight", ein="52-1693387"), "ein ids differ")]
)
def test_no_person_can_merge_across_types_or_ids(knower, other, why):
    knower.add(org("Tessaly Freight", ein="41-2077311"), other)
    with pytest.raises(ConflictError, match=why):
        merge_entities(knower.project, COMMAND_LINE, "ent_1", "ent_2")
