"""Forms change an agent's YAML in one place, and leave every other character alone."""

import random
import re
from copy import deepcopy

import pytest
import yaml

from weirkeep.agents.composing.editing import appended, data_of, moved, value_at, with_value, without
from weirkeep.agents.composing.entries import entered, shown, understood
from weirkeep.agents.composing.merging import merged

TEXT = """\
# About the clerk
handle: clerk   # short
name: 'The clerk'
description: >
  Counts
  orders.

data_sources: [shop]
x-unknown: {zip: 010, answer: no, version: 1.10}
playbook:
    steps:
    # First
    -   name: fetch
        inputs: {buyer: "O'Hare", since: "{today}"}
    # Second
    -   name: keep  # why
        operations:
          - type: filter
            value: 5
          - {type: limit, count: 3}
# The end
"""
STEPS = ("playbook", "steps")
VALUES = [
    "no",
    "010",
    "a: b # c",
    "two\nlines",
    " padded ",
    "{x.y}",
    "é😀\u2028",
    "true",
    "12",
    "",
    "it's, ok?",
    7,
    1.5,
]
VALUES += [True, 1e-7, [], {}, ["a", "b, c"], {"k": [{"a": "x\ny"}]}, [{"type": "sort", "field": ["a"]}]]


@pytest.mark.parametrize(
    ("place", "value", "old", "new"),
    [
        (("handle",), "till", "handle: clerk ", "handle: till "),
        (("name",), "It's new", "'The clerk'", "'It''s new'"),
        (("description",), "no", ">\n  Counts\n  orders.", '"no"'),
        ((*STEPS, 0, "inputs", "floor"), 5, '"{today}"}', '"{today}", floor: 5}'),
        ((*STEPS, 1, "name"), "a\nb", "keep  # why", "|-  # why\n          a\n          b"),
        ((*STEPS, 2), {"name": "last"}, "# The end", "    - name: last\n# The end"),
    ],
)
def test_a_change_touches_nothing_else(place, value, old, new):
    assert with_value(TEXT, place, value) == TEXT.replace(old, new)


def test_a_steps_comment_moves_and_goes_with_it():
    swapped = moved(TEXT, (*STEPS, 0), 1)
    assert swapped.index("# Second") < swapped.index("keep") < swapped.index("# First") < swapped.index("fetch")
    assert moved(swapped, (*STEPS, 1), -1) == TEXT
    assert re.findall("# (.*)", without(TEXT, (*STEPS, 0))) == ["About the clerk", "short", "Second", "why", "The end"]


def test_a_word_for_a_section_is_written_out_when_it_gains_a_key():
    text = entered(TEXT, ("data_sources", 0, "permissions", "allowed_endpoints"), ["orders"])
    assert text == TEXT.replace("[shop]", "[{connector_id: shop, permissions: {allowed_endpoints: [orders]}}]")


def test_a_change_does_not_reach_through_an_alias():
    text = "# kept\na: &same {x: 1}\nb: *same\nc: {<<: *same, y: 2}\n"
    changed = with_value(text, ("a", "x"), 2)
    assert data_of(changed) == {"a": {"x": 2}, "b": {"x": 1}, "c": {"x": 1, "y": 2}}
    assert changed.startswith("# kept")
    assert data_of(without(text, ("c", "x")))["c"] == {"y": 2}


def places_in(value, place=()):
    inside = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [found for key, each in inside for found in [(*place, key), *places_in(each, (*place, key))]]


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_mean_the_same_to_another_reader_and_keep_the_rest(seed):
    dice, text, meant = random.Random(seed), TEXT, yaml.safe_load(TEXT)
    for _ in range(10):
        place = dice.choice([each for each in places_in(meant) if each[0] != "x-unknown"])
        around, value, verb = value_at(meant, place[:-1]), deepcopy(dice.choice(VALUES)), dice.choice("ssaarm")
        if verb == "r":
            text = without(text, place)
            del around[place[-1]]
        elif verb == "m" and isinstance(at := place[-1], int) and at:
            text, around[at - 1], around[at] = moved(text, place, -1), around[at], around[at - 1]
        elif verb == "a" and isinstance(around, list):
            text = appended(text, place[:-1], value)
            around.append(value)
        else:
            key = dice.choice(["new", "on", "a b: c"]) if verb == "a" else place[-1]
            text, around[key] = with_value(text, (*place[:-1], key), value), value
        assert repr(yaml.safe_load(text)) == repr(meant)
        for kept in ("# About the clerk\n", "x-unknown: {zip: 010, answer: no, version: 1.10}\n", "# The end\n"):
            assert kept in text


@pytest.mark.parametrize(
    ("value", "reading"),
    [("12", "any"), (12, "any"), ("010", "any"), ("010", "text"), (["a, b", "c"], "list"), ([1, "x"], "values")],
)
def test_a_field_gives_back_what_it_showed(value, reading):
    assert understood(shown(value, reading), reading) == value


def test_a_merge_keeps_both_peoples_changes_and_names_a_clash():
    mine = appended(with_value(TEXT, ("name",), "Mine"), STEPS, {"name": "my_step"})
    theirs = appended(with_value(TEXT, ("name",), "Theirs"), STEPS, {"name": "their_step"})
    merge = merged(TEXT, mine, with_value(theirs, (*STEPS, 0, "inputs", "buyer"), "Quayside"))
    steps = value_at(data_of(merge.text), STEPS)
    assert [each["name"] for each in steps] == ["fetch", "keep", "my_step", "their_step"]
    assert (steps[0]["inputs"]["buyer"], data_of(merge.text)["name"]) == ("Quayside", "Mine")
    assert merge.clashes == [(("name",), "Theirs")]


def test_a_change_to_a_step_that_the_other_has_moved_is_a_clash():
    mine = moved(TEXT, (*STEPS, 0), 1)
    merge = merged(TEXT, mine, with_value(TEXT, (*STEPS, 0, "retries"), 2))
    assert (merge.text, [each.place for each in merge.clashes]) == (mine, [STEPS])
