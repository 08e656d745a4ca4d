from datetime import datetime
from fractions import Fraction
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weirkeep.agents.expressions import parse, with_literals
from weirkeep.agents.playbooks.dates import date_variable
from weirkeep.agents.playbooks.expanding import expanded
from weirkeep.agents.playbooks.starts import ActiveHours
from weirkeep.agents.references import StepOutput
from weirkeep.core.errors import InvalidInputError

SCOPE = {
    "found": StepOutput(results=[{"total": 5, "tags": ["a"]}, {"total": 7}], count=2, has_more=False),
    "rows": StepOutput(columns=["city", "sales"], rows=[["Oslo", 3]]),
    "skipped": None,
    "limit": "10",
    "who": "O'Hare {limit}",
    "unit price": 2.5,
}
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{found.count} > 0", True),
        ("{found}.count > 0", True),
        ("found.count == 2 and not found.has_more", True),
        ("{found.results[-1].total} * 2 + 1", 15),
        ("sum({found.results.total})", 12),
        ("{found[5].total} is null", True),
        ("{rows.count} = 1 && {rows[0].city} <> 'Rome'", True),
        ("{skipped.count} > 0 || {skipped.results} is not null", False),
        ("{limit} > 9", True),
        ("'9' < '10'", True),
        ("'007' == '7'", False),
        ("'2026-03-01T23:00:00' <= '2026-03-01'", True),
        ("'2026-03-01T01:00+02:00' < '2026-02-28T23:30Z'", True),
        ("'{who}!' == who + '!'", True),
        ("3 not in [1, 2] and who contains 'Hare'", True),
        ("`unit price` * 2", 5.0),
        ("1 / 0", None),
        ("nothing + 1", None),
        ("if(skipped, 1 + 'x', round(2.675, 2))", 2.68),
        ("days_between('2026-02-27', add_days('2026-02-27T10:00Z', 3))", 3),
        ("coalesce(nothing, '', upper(left(who, 1)))", "O"),
        ("2 - 3 - 4 * -1", 3),
    ],
)
def test_an_expression_has_its_value(text, value):
    assert parse(text).evaluate(SCOPE) == value


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("1 +", "ends too soon"),
        ("not", "ends too soon"),
        ("1 < 2 < 3", "two comparisons"),
        ("'open", "never closed"),
        ("__import__('os')", "unknown function"),
        ("lowr(who)", "Did you mean 'lower'"),
        ("round()", "takes 1 to 2"),
        ("(" * 500 + "1" + ")" * 500, "nested more than 100"),
        ("1" + "+1" * 500, "nested more than 100"),
        ("1e999", "too large"),
        ("1e200 * 1e200", "too large"),
        ("who > 3", "cannot be compared"),
        ("{found.cont} > 0", "Did you mean 'count'"),
    ],
    ids=lambda given: given[:20],
)
def test_a_bad_expression_says_what_is_wrong(text, said):
    with pytest.raises(InvalidInputError) as raised:
        parse(text).evaluate(SCOPE)
    assert said in str(raised.value)


def _sums(parts):
    def both(left, sign, right):
        text = f"({left[0]}) {sign} ({right[0]})" if sign == "*" else f"{left[0]} {sign} ({right[0]})"
        return text, {"+": left[1] + right[1], "-": left[1] - right[1], "*": left[1] * right[1]}[sign]

    return st.builds(both, parts, st.sampled_from("+-*"), parts)


@seeded
@given(st.recursive(st.integers(-99, 99).map(lambda n: (str(n), Fraction(n))), _sums, max_leaves=12))
def test_arithmetic_is_arithmetic(case):
    assert parse(case[0]).evaluate({}) == case[1]


@seeded
@given(
    st.lists(st.sampled_from([*"()[],-+*/<'\"`{}. ", "1", "who", "found", "not ", " in ", "len", "is", "round", "max"]))
)
def test_any_text_gives_a_value_or_our_own_error(words):
    try:
        value = parse("".join(words)).evaluate(SCOPE)
    except InvalidInputError as error:
        assert error.cause
    else:
        assert value is None or isinstance(value, int | float | str | list | dict)


@seeded
@given(st.text("{}'\"\\ux0 limit`()") | st.integers() | st.floats(allow_nan=False, allow_infinity=False))
def test_a_value_put_into_an_expression_or_a_text_is_never_read_again(value):
    scope = {"value": value, "limit": 1}
    assert parse(with_literals("{value}", scope)).evaluate({}) == value
    assert expanded({"whole": "{value}", "inner": ["<{value}>"]}, scope)["whole"] == value
    assert not isinstance(value, str) or expanded("<{value}>", scope) == f"<{value}>"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{found}.count", 2),
        ("{found.count} for {who}", "2 for O'Hare {limit}"),
        ("{limit}.csv", "10.csv"),
        (
            "{{limit}} and a{3} and {\"a\": 1} and {{ Dimension('x') }}",
            "{limit} and a{3} and {\"a\": 1} and {{ Dimension('x') }}",
        ),
        ("{found.results.total}!", "5, 7!"),
    ],
)
def test_references_in_text(text, value):
    assert expanded(text, SCOPE) == value


def test_a_value_in_sql_stays_a_value_with_or_without_quotes():
    written = {"where": ["a = '{who}'", "a = {who} AND b IN ({found.results.total}) AND c = 1 -{minus}"]}
    assert expanded(written, SCOPE | {"minus": -1})["where"] == [
        "a = 'O''Hare {limit}'",
        "a = 'O''Hare {limit}' AND b IN ( 5,  7) AND c = 1 - -1",
    ]
    with pytest.raises(InvalidInputError, match="cannot go into SQL"):
        expanded({"sql": "SELECT '{path}'"}, {"path": "C:\\"})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("today", "2026-03-08"),
        ("yesterday", "2026-03-07"),
        ("30_days_ago", "2026-02-06"),
        ("1_month_from_now", "2026-04-08"),
        ("3_hours_ago", "2026-03-08T00:30:00-05:00"),
        ("start_of_week", "2026-03-02"),
        ("start_of_last_week", "2026-02-23"),
        ("end_of_last_week", "2026-03-01"),
        ("end_of_last_month", "2026-02-28"),
        ("9999_years_ago", None),
    ],
)
def test_date_variables_on_the_sunday_that_the_clocks_go_forward(name, value):
    assert date_variable(name, datetime(2026, 3, 8, 4, 30, tzinfo=ZoneInfo("America/New_York"))) == value


@pytest.mark.parametrize(
    ("moment", "is_active"),
    [
        ("2026-03-08T03:00Z", True),
        ("2026-03-08T09:59Z", True),
        ("2026-03-08T10:00Z", False),
        ("2026-03-07T10:30Z", True),
    ],
)
def test_active_hours_cross_midnight_and_follow_the_clock(moment, is_active):
    hours = ActiveHours(start="22:00", end="6:00", timezone="America/New_York")
    assert hours.include(datetime.fromisoformat(moment), ZoneInfo("UTC")) is is_active
