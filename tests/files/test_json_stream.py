import json
import random

import pytest

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.json_stream import json_records, jsonl_records


def random_value(chance, depth=0):
    kind = chance.randrange(5 if depth < 3 else 3)
    if kind == 3:
        return [random_value(chance, depth + 1) for _ in range(chance.randrange(4))]
    if kind == 4:
        return {f"k{n}": random_value(chance, depth + 1) for n in range(chance.randrange(4))}
    return chance.choice([None, True, False, 10**25 + 1, -1.5e-30, 12.25, "007", 'q"\\]},', "é😀", ""])


def test_what_json_writes_is_read_back(source, any_chunks):
    chance = random.Random(3)
    for _ in range(150):
        items = [random_value(chance) for _ in range(chance.randrange(6))]
        document = {"before": random_value(chance), "data": {"items": items}, "after": random_value(chance)}
        text = json.dumps(document, indent=chance.choice([None, 1]), ensure_ascii=chance.random() < 0.5)
        assert list(json_records(source(text), ["data", "items"])) == items


def test_every_cut_is_an_error(source, any_chunks):
    text = '{"items": [{"id": 12, "name": "a\\u00e9"}, true, 1.5e3], "next": null}'
    for end in range(1, len(text)):
        with pytest.raises(InvalidInputError, match="not valid JSON"):
            list(json_records(source(text[:end]), ["items"]))


@pytest.mark.parametrize(
    ("text", "path", "records"),
    [
        ('{"a": 1}', [], [{"a": 1}]),
        ('{"a": [{"b": [1, 2]}, {"c": 0}, {"b": [3]}]}', ["a", "b"], [1, 2, 3]),
        ('[{"page": 1}, [4, 5]]', ["1"], [4, 5]),
        ("[12345678901234567891.0]", [], [12345678901234567891]),
        ('{"a": []}', ["a", "b"], []),
        ('[NaN, 1e999, "\\ud83d"]', [], [None, None, "?"]),
    ],
)
def test_paths_and_values(source, text, path, records):
    assert list(json_records(source(text), path)) == records


@pytest.mark.parametrize(
    ("text", "path", "cause"),
    [
        ("", [], "is empty"),
        ("<html><h1>Bad Gateway</h1>", [], "HTML page titled 'Bad Gateway', not JSON"),
        ('{"data": {"items": []}}', ["data", "item"], "'data.item' matches no list.*Did you mean 'items'"),
        ('{"data": null}', ["data"], "matches no list"),
        ('[\n{"a": 1},\n{"a": 2,}]', [], "line 3: this is not valid JSON: expecting property name"),
        ('[{"a": 1},\n{"a": ', [], "line 2: this is not valid JSON: it is cut short"),
        ('{"a": 1}\n{"a": 2}', [], "line 2.*use the type jsonl"),
        ("[" * 5000, [], "nested too deeply"),
    ],
    ids=range(8),
)
def test_refusals(source, text, path, cause):
    with pytest.raises(InvalidInputError, match=cause):
        list(json_records(source(text), path))


def test_only_a_record_has_a_limit(source, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 1000)
    text = json.dumps({"other": ["x" * 500] * 1200, "items": [1]})
    assert list(json_records(source(text), ["items"])) == [1]
    with pytest.raises(InvalidInputError, match=r"one record is longer.*results_path"):
        list(json_records(source(text)))


def test_a_list_that_is_named_as_lines(source):
    assert list(jsonl_records(source('[\r\n {"id": 1},\r\n {"id": 2}\r\n]'))) == [{"id": 1}, {"id": 2}]
    assert list(jsonl_records(source("[1]\n[2]"))) == [[1], [2]]


def test_lines(source, any_chunks):
    text = '{"id": 12345678901234567890123}\r\n\r\n{"id": "a\u2028b"}'
    assert list(jsonl_records(source(text))) == [{"id": 12345678901234567890123}, {"id": "a\u2028b"}]
    with pytest.raises(InvalidInputError, match="line 3: this is not valid JSON: it is cut short"):
        list(jsonl_records(source(text[:-2])))
