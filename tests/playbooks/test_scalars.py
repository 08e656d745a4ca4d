import pytest

from weirkeep.agents.expressions import parse
from weirkeep.agents.transforms.columns import Column
from weirkeep.core.errors import InvalidInputError


@pytest.mark.parametrize(
    ("text", "number"),
    [(" -7 ", -7), ("5.", 5.0), (".5e3", 500.0), ("1e100", 1e100), ("9" * 40, 10**40 - 1), ("\x1c5", 5)],
)
def test_expressions_and_transforms_read_the_same_numbers(text, number):
    found = [parse("number(x)").evaluate({"x": text}), *Column("x", [text]).numbers()]
    assert [(type(each), each) for each in found] == [(type(number), number)] * 2


@pytest.mark.parametrize("text", ["1e999", "1e", "1.2.3x"])
def test_neither_takes_what_only_looks_like_one(text):
    with pytest.raises(InvalidInputError, match="not a number"):
        parse("number(x)").evaluate({"x": text})
    with pytest.raises(InvalidInputError, match="not a number"):
        Column("x", [text]).numbers()
