from collections import Counter
from math import log2

import pytest

from benchmarks.entity_records import Population
from weirkeep.core.entity_settings import EntitySettings
from weirkeep.knowledge.resolution import Candidate, Mention, Weights, decide, learn_weights, terms

HOME = {"address": "12 Oak Street", "city": "Dayton", "phone": "937-555-0142"}


class Counted(Counter):
    def counts(self, wanted):
        return {term: self[term] for term in wanted}


def decided(mention, *stored, background=(), weights=None, **thresholds):
    entities = [each if isinstance(each, list) else [each] for each in (*stored, *background)]
    frequencies = Counted(term for entity in entities for term in set().union(*map(terms, entity)))
    candidates = [Candidate(id, entity) for id, entity in enumerate(entities[: len(stored)])]
    return decide(mention, candidates, weights or Weights(), frequencies, EntitySettings(**thresholds))


def person(name, **attributes):
    return Mention("person", name, attributes)


def org(name, **ids):
    return Mention("org", name, external_ids=ids)


@pytest.mark.parametrize(
    ("one", "other", "outcome"),
    [
        (person("ZIELINSKI, BOB", **HOME), person("Robert Zielinski", **HOME), "merge"),
        (person("R. Zielinski", **HOME), person("Robert Zielinsky", **HOME), "merge"),
        (person("Zielinski Robert", **HOME), person("Robert Zielinski", **HOME), "merge"),
        (person("Robert Zielinski"), person("Robert Zielinski"), "review"),
        (person("Robert Zielinski", surname="Zielinski"), person("Robert Zielinski", surname="Zielinski"), "review"),
        (person("Mary Zielinski", **HOME), person("Robert Zielinski", **HOME), "distinct"),
        (person("Joan Zielinski", **HOME), person("John Zielinski", **HOME), "distinct"),
        (person("Robert Zielinski Jr", **HOME), person("Robert Zielinski Sr", **HOME), "distinct"),
        (person("John Smith", born="1950-01-02"), person("John Smith", born="1988-06-21"), "distinct"),
        (person("Robert Zielinski Jr", **HOME), person("Robert Zielinski", **HOME), "review"),
        (person("Mr Robert Zielinski", **HOME), person("Mrs Robert Zielinski", **HOME), "review"),
        (person("Robert H. Zielinski", **HOME), person("Robert W. Zielinski", **HOME), "review"),
        (person("Ivo Quist", born="1950-01-02", **HOME), person("Ivo Quist", born="6/21/1981", **HOME), "review"),
        (
            person("John Smith", city="New York", state="NY"),
            person("John Smith", city="New York", state="NY"),
            "review",
        ),
        (person("John Smith", **HOME), person("SMITH, JOHN", **HOME), "merge"),
        (Mention("org", "Ohio Reform Party", HOME), Mention("org", "Iowa Reform Party", HOME), "review"),
        (Mention("org", "Voters for Tolls", HOME), Mention("org", "Voters Against Tolls", HOME), "review"),
        (Mention("org", "Apex Fund", HOME), Mention("org", "Apex Fund II", HOME), "review"),
        (org("Globex", ein="Applied for"), org("Initech", ein="APPLIED FOR"), "distinct"),
        (person("李娜", **HOME), person("王伟", **HOME), "distinct"),
        (person("N/A", **HOME), person("N/A", **HOME), "distinct"),
        (org("Northwind Traders Ltd"), org("NORTHWND TRADERS"), "merge"),
        (org("North Wind Traders"), org("Northwind Traders, Inc."), "merge"),
        (Mention("org", "Globex", aliases=["Initech"]), org("Initech LLC"), "merge"),
        (org("First Baptist Church"), org("First Baptist Church"), "review"),
        (org("Bank of America"), org("Bank of Canada"), "distinct"),
        (Mention("org", "Apex Fund II", HOME), Mention("org", "Apex Fund III", HOME), "distinct"),
        (Mention("org", "Quill Logistics", HOME), Mention("org", "Harrow Logistics", HOME), "distinct"),
        (org("Globex", ein="04-1234560"), org("Initech", ein="41234560"), "merge"),
        (org("", ein="04-1234560"), org("Initech", ein="41234560"), "merge"),
        (org("Globex", ein="00-0000000"), org("Initech", ein="00-0000000"), "distinct"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_the_defaults_judge_a_pair_either_way_round(one, other, outcome):
    assert [decided(one, other)[0].outcome, decided(other, one)[0].outcome] == [outcome, outcome]


def test_the_weights_of_the_evidence_add_up_to_the_probability():
    [found] = decided(person("Bob Zielinski", city="Dayton"), person("Robert Zielinski", city="Austin"))
    weights = {piece.label: piece.weight for piece in found.evidence}
    assert weights["Given name"] > 0 > weights["city"]
    assert sum(weights.values()) == pytest.approx(log2(found.probability / (1 - found.probability)))


def test_only_a_declared_id_vetoes():
    [declared] = decided(org("Globex", ein="411", cik="7"), org("Globex", ein="412", cik="7"))
    [plain] = decided(*(Mention("org", "Globex", {"ein": ein, **HOME}) for ein in ("411", "975")))
    assert (declared.outcome, declared.veto, plain.outcome) == ("distinct", "Their ein ids differ.", "merge")


def test_namesakes_are_related_and_kinds_never_merge():
    stored = org("Ada Quist"), person("Ada Quist"), org("Quist Plumbing")
    found = decided(org("The Ada Quist Foundation"), *stored)
    assert {d.candidate: (d.outcome, d.namesake) for d in found} == {
        0: ("distinct", True),
        1: ("distinct", True),
        2: ("distinct", False),
    }
    [across] = decided(*(Mention(kind, "Ada Quist", HOME, {"id": "5"}) for kind in ("person", "org")))
    assert (across.outcome, across.veto) == ("distinct", "They are of different types.")


def test_a_mention_that_fits_two_people_merges_with_neither():
    new, john, jane = (person(f"{given} Zielinski", **HOME) for given in ("J.", "John", "Jane"))
    assert [d.outcome for d in decided(new, john, jane)] == ["review", "review"]
    assert decided(jane, [john, new])[0].outcome == "distinct"
    family = (person(f"Ivo Zielinski {suffix}", **HOME) for suffix in ("", "Jr", "Sr"))
    assert [d.outcome for d in decided(*family)] == ["review", "review"]


def test_a_shared_neighbour_counts_for_more_the_rarer_it_is():
    known = Mention("person", "Robert Zielinski", neighbours=["quill"])
    crowd = [Mention("person", f"Ann Other{number}", neighbours=["quill"]) for number in range(30)]
    assert decided(known, known)[0].outcome == "merge"
    assert decided(known, known, background=crowd)[0].outcome == "review"


def test_a_name_counts_for_less_the_more_people_have_it():
    new = person("Ada Quist", city="Leeds")
    crowd = [person(name) for name in ("Ada Other", "Ann Quist") * 40]
    assert [decided(new, new, background=each)[0].outcome for each in ((), crowd)] == ["merge", "distinct"]


def test_the_thresholds_are_settings():
    pair = org("Northwind Traders"), org("Northwind Traders Ltd")
    assert decided(*pair, merge_threshold=1)[0].outcome == "review"
    assert decided(*pair, merge_threshold=1, review_threshold=1)[0].outcome == "distinct"
    with pytest.raises(ValueError, match="may not be above"):
        EntitySettings(merge_threshold=0.6)


def test_learned_weights_survive_storage_and_forgive_a_column_that_always_changes():
    rows = Population().rows("person", 300)
    mentions = [person(row["name"], born=row["born"], visit=f"{at * 7919 % 997}") for at, row in enumerate(rows)]
    weights = Weights.model_validate_json(learn_weights([*mentions, org("Globex")]).model_dump_json())
    pair = person("Ada Quist", visit="114"), person("Ada Quist", visit="977")
    default, learned = (
        next(piece.weight for piece in decided(*pair, weights=each)[0].evidence if piece.label == "visit")
        for each in (Weights(), weights)
    )
    assert default < -3 < -0.5 < learned
