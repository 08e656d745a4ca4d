import json
from random import Random

import pytest

from weirkeep.agents.executions import encoding
from weirkeep.agents.executions.encoding import encode_output
from weirkeep.agents.executions.steps import _storable
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError

LEAVES = (None, True, 0, -1.5, "", 'a"\\é😀\n' * 9, [], {}, (1, 2))


def value(random, depth=4):
    if not depth or random.random() < 0.2:
        return random.choice(LEAVES)
    items = [value(random, depth - 1) for _ in range(random.randrange(6))]
    return items if random.random() < 0.5 else dict(zip(("a", 1, None, "é" * 30, 2.5), items, strict=False))


@pytest.mark.parametrize("piece", [1, 20, 500])
def test_pieces_make_what_the_plain_encoder_does(monkeypatch, piece):
    monkeypatch.setattr(encoding, "_PIECE", piece)
    for each in (value(Random(seed)) for seed in range(60)):
        assert encode_output(each) == json.dumps(each, separators=(",", ":"))


@pytest.mark.parametrize(
    "make",
    [
        lambda text: [{"a": text}] * 1000,
        lambda text: [{text: 1}] * 1000,
        lambda text: [{text: None, "a": [[]]}] * 1000,
        lambda _: {"a": [[[[0] * 100] * 100] * 100] * 100},
    ],
)
def test_what_is_shared_is_not_written_out_past_the_limit(monkeypatch, make):
    lengths, encode = [], json.JSONEncoder.encode
    monkeypatch.setattr(limits, "STEP_OUTPUT_BYTES", 100_000)
    monkeypatch.setattr(encoding, "_PIECE", 20_000)
    monkeypatch.setattr(json.JSONEncoder, "encode", lambda *given: lengths.append(len(text := encode(*given))) or text)
    with pytest.raises(InvalidInputError, match="larger than the 100 kB"):
        encode_output(make("x" * 30_000))
    assert 90_000 < sum(lengths) < 150_000


def test_what_json_lacks_becomes_null_or_is_refused():
    output, encoded = _storable({"a": [float("nan"), float("inf"), 1.5]})
    assert (output, encoded.text) == ({"a": [None, None, 1.5]}, '{"a":[null,null,1.5]}')
    output["a"].append(output)
    with pytest.raises(InvalidInputError, match="nested too deeply"):
        _storable(output)
