from itertools import combinations
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.entity_records import Population, accuracy
from weirkeep.core.entity_settings import EntitySettings
from weirkeep.knowledge.resolution import Mention
from weirkeep.knowledge.resolution.blocking import candidate_pairs
from weirkeep.knowledge.resolution.clusters import Clusters
from weirkeep.knowledge.resolution.records import record_of

HOME = {"address": "12 Oak Street", "city": "Dayton", "phone": "937-555-0142"}


def mentions_of(rows, kind):
    return [Mention(kind, row["name"], {k: v for k, v in row.items() if k not in ("name", "cluster")}) for row in rows]


def resolved(mentions):
    return Clusters(mentions, mentions[0].kind, EntitySettings())


def together(labels, order):
    return {frozenset((order[a], order[b])) for a, b in combinations(range(len(order)), 2) if labels[a] == labels[b]}


@settings(derandomize=True, deadline=None, database=None, max_examples=10)
@given(st.data(), st.sampled_from(["person", "org"]))
def test_row_order_does_not_change_the_clusters(data, kind):
    # Few values, so that copies, ties, rivals and clashing ids abound.
    names = ["John Quist", "Jon Quist", "J. Quist", "Jane Quist", "Quist, John", "Quist", "Quist Foundation", "N/A"]
    values = st.sampled_from(["", "12 Oak Street", "12 Oak Stret", "9 Elm Road"])
    ids = st.fixed_dictionaries({scheme: st.sampled_from(["", "", "", "1", "2"]) for scheme in ("ein", "cik")})
    mention = st.builds(Mention, st.just(kind), st.sampled_from(names), st.fixed_dictionaries({"at": values}), ids)
    mentions = data.draw(st.lists(mention, min_size=8, max_size=20))
    order = data.draw(st.permutations(range(len(mentions))))
    found = together(resolved(mentions).labels, range(len(mentions)))
    assert together(resolved([mentions[at] for at in order]).labels, order) == found
    for one, other in found:
        ours, theirs = mentions[one].external_ids, mentions[other].external_ids
        assert all(ours[scheme] == theirs[scheme] for scheme in ours if ours[scheme] and theirs[scheme])


@pytest.mark.parametrize(("kind", "least_recall"), [("person", 0.93), ("org", 0.75)])
def test_learned_weights_merge_rightly_in_any_order(kind, least_recall):
    rows = Population().rows(kind, 250)
    mentions = mentions_of(rows, kind)
    found = resolved(mentions).labels
    precision, recall = accuracy(found, [row["cluster"] for row in rows])
    assert precision >= 0.99
    assert recall >= least_recall
    assert accuracy(resolved(mentions[::-1]).labels[::-1], found) == (1, 1)


def test_columns_that_differ_in_every_row_do_not_hide_the_matches():
    random = Random(0)
    rows = Population().rows("person", 150)
    noisy = [row | {f"amount {n}": str(random.randrange(10**6)) for n in range(8)} for row in rows]
    precision, recall = accuracy(resolved(mentions_of(noisy, "person")).labels, [row["cluster"] for row in rows])
    assert (precision, recall > 0.85) == (1, True)


def test_households_with_no_duplicates_stay_apart():
    mentions = mentions_of(Population(repeats=0, sharing=0.6).rows("person", 200), "person")
    assert len(set(resolved(mentions).labels)) == 200


def test_columns_that_repeat_the_name_or_number_the_rows_are_left_out():
    rows = Population().rows("person", 40)
    padded = [{**row, "last": row["name"].split()[-1], "ref": f"R{100 + at}"} for at, row in enumerate(rows)]
    found = resolved(mentions_of(padded, "person"))
    assert found.ignored == {"last": "repeats the name", "ref": "numbers the rows"}
    assert found.labels == resolved(mentions_of(rows, "person")).labels


def test_firms_that_share_only_an_ordinary_name_stay_apart():
    rows = Population(repeats=0.4, sharing=0).rows("org", 300)
    for row in rows:
        if (entity := int(row["cluster"])) % 10 == 0:
            row["name"] = ("Lincoln Plumbing", "Grace Realty", "Central Academy")[entity % 3]
    precision, _ = accuracy(resolved(mentions_of(rows, "org")).labels, [row["cluster"] for row in rows])
    assert precision >= 0.95


def test_a_record_between_two_people_joins_neither_and_is_put_up_for_review():
    names = "John Zielinski", "Zielinski, John", "Jane Zielinski", "J. Zielinski"
    found = resolved([Mention("person", name, HOME) for name in names])
    assert found.labels == [0, 0, 1, 2]
    assert {doubt[:2] for doubt in found.doubts} == {(0, 3), (2, 3)}


def test_a_chain_of_weak_links_joins_nothing():
    names = "Quill Steel", "Quill Steel Harbour", "Steel Harbour", "Steel Harbour Marine", "Harbour Marine"
    found = resolved([Mention("org", name, {"city": "Leeds"}) for name in names])
    assert found.labels == [0, 1, 2, 3, 4]
    assert len(found.doubts) >= 3


def test_a_row_without_an_id_cannot_bridge_two_ids():
    found = resolved([Mention("org", "Globex", HOME, {"ein": ein}) for ein in ("411", "412", "", "0411")])
    assert found.labels == [0, 1, 2, 0]


def test_a_value_or_id_that_everyone_shares_merges_nobody():
    rows = Population(repeats=0).rows("org", 60)
    mentions = [Mention("org", row["name"], HOME, {"ein": "55-5123"}) for row in rows]
    assert len(set(resolved(mentions).labels)) == 60


def test_a_value_or_name_shared_by_thousands_gives_few_pairs():
    records = [record_of(Mention("person", "John Smith", {"city": "Leeds", "ref": f"a{n}"})) for n in range(3_000)]
    assert len(candidate_pairs(records, "person")) < 5 * len(records)


def test_many_records_of_one_organisation_become_one_cluster():
    mentions = [Mention("org", "Globex Inc", {**HOME, "order": f"{n * 7919}"}) for n in range(1, 150)]
    assert set(resolved(mentions).labels) == {0}
