"""Whatever a parser is given, it gives a result or one of our errors. `benchmarks/fuzz.py` goes on for longer."""

from itertools import islice

import pytest

from tests.fuzz.targets import TARGETS, furnished, inputs_of, is_taken
from tests.support.playbooks import shop_api  # noqa: F401


@pytest.fixture(scope="module")
def desk(tmp_path_factory, shop_api):  # noqa: F811
    found = furnished(tmp_path_factory.mktemp("fuzz"), shop_api)
    with found.project:
        yield found


@pytest.mark.parametrize("name", TARGETS)
def test_changed_input_gives_a_result_or_our_error(desk, name):
    target = TARGETS[name]
    # Otherwise the changes might never get past the first check.
    assert any(is_taken(target, desk, seed) for seed in target.seeds)
    for given in islice(inputs_of(name), target.tries):
        try:
            is_taken(target, desk, given)
        except Exception as error:
            error.add_note(f"The input: {given!r:.2000}")
            raise
