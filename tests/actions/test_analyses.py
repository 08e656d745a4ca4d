import random
import statistics
from datetime import date, datetime, timedelta
from xml.etree import ElementTree

import pytest

from weirkeep.core.errors import InvalidInputError


def daily(count, value):
    days = [date(2024, 1, 1) + timedelta(days=n) for n in range(count)]
    return [{"day": day.isoformat(), "v": value(n, day)} for n, day in enumerate(days)]


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter() if each.tag.endswith("}text")]


@pytest.mark.parametrize(
    ("action", "inputs"),
    [
        ("analyze_statistics", {}),
        ("detect_anomalies", {"field": "v", "kinds": ["spike", "round_number"]}),
        ("detect_anomalies", {"time_field": "day"}),
        ("cluster_records", {}),
        ("analyze_seasonality", {"time_field": "day", "field": "v"}),
        ("create_chart", {"x": "day", "y": "v"}),
        ("create_chart", {"x": "day", "y": "v", "kind": "line"}),
    ],
)
def test_no_records_one_record_and_constant_values_give_json(run, action, inputs):
    assert run(action, data=[], **inputs)["count"] == 0
    for data in (daily(1, lambda *_: 0), [*daily(20, lambda *_: 3), {"day": None, "v": None}]):
        assert not run(action, data=data, **inputs).get("is_seasonal")


def test_statistics_agree_with_the_standard_library(run):
    chance = random.Random(1)
    a = [chance.gauss(50, 10) for _ in range(40)]
    b = [each + chance.gauss(0, 10) for each in a]
    data = [{"id": n, "odd": n % 2, "a": a[n], "b": str(b[n]), "name": "x"} for n in range(40)] + [{"odd": 1}]
    found = run("analyze_statistics", data=data, group_by="odd")
    assert [(each["odd"], each["field"]) for each in found["results"]] == [(0, "a"), (0, "b"), (1, "a"), (1, "b")]
    last, odd = found["results"][-1], b[1::2]
    assert (last["count"], last["missing"]) == (20, 1)
    assert [last["mean"], last["std"], last["median"]] == pytest.approx(
        [statistics.mean(odd), statistics.stdev(odd), statistics.median(odd)]
    )
    coefficient = pytest.approx(statistics.correlation(a, b))
    assert found["correlations"] == [{"field_a": "a", "field_b": "b", "coefficient": coefficient, "pairs": 40}]


def test_ranks_can_be_correlated(run):
    found = run("analyze_statistics", data=[{"a": n, "b": -(3**n)} for n in range(9)], method="spearman")
    assert found["correlations"][0]["coefficient"] == pytest.approx(-1)


def test_a_spike_stands_out_from_skewed_amounts_and_round_numbers_are_found(run):
    chance = random.Random(2)
    data = [{"v": round(chance.lognormvariate(5, 1), 2)} for _ in range(300)] + [{"v": 90_001}, {"v": 2000}, {"v": 0}]
    found = run("detect_anomalies", data=data, field="v", kinds=["spike", "round_number"])["results"]
    assert [(each["v"], each["anomaly"]) for each in found] == [(90_001, "spike"), (2000, "round_number")]


def test_each_group_is_judged_against_itself(run):
    data = [{"g": "small", "v": v} for v in (10, 11, 9, 10, 12, 100)] + [{"g": "big", "v": 100 + n} for n in range(6)]
    found = run("detect_anomalies", data=[*data, {"g": "lone", "v": 1}], field="v", group_by="g")
    assert ([(each["g"], each["v"]) for each in found["results"]], found["checked"]) == ([("small", 100)], 12)
    assert "1 value went unjudged" in run.notes


def test_over_time_growth_and_weekends_are_normal_and_a_missing_day_is_not(run):
    chance = random.Random(3)
    data = daily(90, lambda n, day: 500 + 5 * n - 300 * (day.weekday() > 4) + chance.uniform(-20, 20) + 200 * (n == 40))
    del data[60]
    found = run("detect_anomalies", data=data, field="v", time_field="day")["results"]
    assert [(each["period"], each["anomaly"]) for each in found] == [("2024-03-01", "dip"), ("2024-02-10", "spike")]


def test_k_means_finds_the_groups_whatever_their_units(run):
    chance, centers = random.Random(4), [(100, 1)] * 40 + [(100, 9)] * 30 + [(9000, 5)] * 20
    data = [{"amount": chance.gauss(a, 300), "gifts": chance.gauss(b, 0.3)} for a, b in centers] + [{"amount": 5}]
    found = run("cluster_records", data=data)
    assert [each["cluster"] for each in found["results"]] == [1] * 40 + [2] * 30 + [3] * 20 + [None]
    assert found["clusters"][2]["center"] == pytest.approx({"amount": 9000, "gifts": 5}, rel=0.05)
    assert found["silhouette"] > 0.8
    assert run("cluster_records", data=data, k=7, seed=1) == run("cluster_records", data=data, k=7, seed=1)


def test_dates_can_be_clustered_but_not_into_more_clusters_than_points(run):
    data = [{"day": day} for day in ("2024-01-01", "2024-01-03", "2025-06-01")]
    assert run("cluster_records", data=data, fields="day", k=2)["clusters"][0]["center"]["day"][:10] == "2024-01-02"
    with pytest.raises(InvalidInputError, match="4 clusters cannot be made of 3 distinct points"):
        run("cluster_records", data=data, fields="day", k=4)


def test_seasons_are_told_from_trend_and_noise(run):
    def seasons(data):
        found = run("analyze_seasonality", data=data, time_field="day", field="v")["results"]
        return {each["cycle"]: each["peak"] for each in found if each["is_seasonal"]}

    noise = random.Random(5).gauss
    assert seasons(daily(1100, lambda n, _: 100 + n + noise(0, 10))) == {}
    assert seasons(daily(60, lambda n, day: n + 30 * (day.weekday() == 4) + noise(0, 5))) == {"day_of_week": "Friday"}
    assert seasons(daily(1100, lambda n, day: n + 90 * (day.month == 10) + noise(0, 5))) == {"month_of_year": "October"}
    hours = [datetime(2024, 1, 1) + timedelta(hours=n) for n in range(120)]
    data = [{"day": at.isoformat(), "v": 50 * (at.hour == 9) + noise(9, 2)} for at in hours]
    assert seasons(data) == {"hour_of_day": "09:00"}
    assert run("analyze_seasonality", data=daily(9, lambda n, _: n), time_field="day")["is_seasonal"] is None


def test_text_in_a_chart_stays_text(run):
    odd = '<b x="1">&amp;</b>'
    data = [{"who": f"{odd}\x00", "v": 2, "kind": odd}, {"who": odd, "v": -1, "kind": "plain"}]
    svg = run("create_chart", data=data, x="who", y="v", series="kind", title=odd)["svg"]
    assert (texts(svg).count(odd), "<b" in svg) == (4, False)


def test_a_chart_adds_up_and_says_what_it_leaves_out(run):
    found = run("create_chart", data=[{"who": f"p{n % 40}", "v": n % 40} for n in range(80)], x="who", y="v")
    assert (found["count"], found["left_out"]) == (30, 10)
    assert texts(found["svg"])[-3:] == ["p39", "78", "Not shown: 10 smaller bars."]


def test_a_long_line_keeps_its_spike(run):
    found = run(
        "create_chart", data=[{"n": n, "v": 1 + 799 * (n == 4321)} for n in range(9000)], kind="line", x="n", y="v"
    )
    assert found["left_out"] > 0
    assert "800" in texts(found["svg"])
