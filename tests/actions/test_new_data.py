import random
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from pydantic import ValidationError

from tests.support.api_server import ALLOW_LOOPBACK, Answer
from tests.support.connectors import running_site, site  # noqa: F401
from weirkeep.agents.detectors import records as detector
from weirkeep.agents.detectors.records import Memory, Watch, poll, since
from weirkeep.app.actions.detecting import DataWatch, has_news
from weirkeep.core.errors import InvalidInputError

NOW = datetime(2026, 6, 10, tzinfo=UTC)
WATCH = {"connector": "shop", "endpoint": "items", "watermark_field": "at"}


def polls(watch, *fetches):
    memory, found = Memory(), []
    for fetch in fetches:
        done = poll(watch, memory, [{"id": key, "at": at} for key, at in fetch], cut_short=False, now=NOW)
        memory = Memory.model_validate_json(done.memory.model_dump_json())
        found.append([record["id"] for record in done.fresh])
    return found


@pytest.mark.parametrize("order", [None, "oldest_first", "newest_first"])
@pytest.mark.parametrize("seed", range(10))
def test_each_record_is_taken_exactly_once(seed, order):
    """With ties, late arrivals, overlapping pages, fetches that are cut short and executions that fail."""
    chance, watch = random.Random(seed), Watch("id", "at", "3h", order)
    memory, source, taken = Memory(), [], []
    for hour in range(61):
        now, is_calm = NOW + timedelta(hours=hour), hour in (0, 60)
        for _ in range(chance.randrange(5) + is_calm):
            source.append({"id": len(source), "at": f"{now - timedelta(hours=chance.randrange(4)):%FT%TZ}"})
        fetched = [record for record in source if record["at"] > (since(memory, "string") or "")]
        chance.shuffle(fetched)
        if order:
            fetched.sort(key=lambda record: record["at"], reverse=order == "newest_first")
        if cut_short := not is_calm and chance.random() < 0.3:
            fetched = fetched[: chance.randrange(len(fetched) + 1)]
        done = poll(watch, memory, fetched + fetched[-1:], cut_short=cut_short, now=now)
        if is_calm or chance.random() < 0.8:
            memory = Memory.model_validate_json(done.memory.model_dump_json())
            taken += [record["id"] for record in done.fresh]
    assert sorted(taken) == list(range(len(source)))
    assert len(memory.taken) <= 4


def test_a_date_in_the_far_future_hides_nothing():
    first = [(1, "2026-06-09"), (2, "2099-01-01")]
    assert polls(Watch("id", "at"), first, [*first, (3, "2026-06-10")]) == [[1, 2], [3]]


def test_an_updated_record_is_new_and_one_before_the_look_back_is_not():
    assert polls(Watch("id", "at", "5"), [(1, "9"), (2, "10")], [(1, 11), (2, 10), (3, 5), (4, 4)]) == [[1, 2], [1, 3]]


def test_records_without_a_mark_or_an_id_are_taken_once():
    first = [(1, None), (None, "2026-06-01")]
    assert polls(Watch("id", "at"), first, [], [*first, (2, "")]) == [[1, None], [], [2]]
    assert polls(Watch("id"), [(1, 0)], [(2, 0), ("1", 0)]) == [[1], [2]]


def test_a_crowded_look_back_is_shortened_and_repeats_nothing(monkeypatch):
    monkeypatch.setattr(detector, "MOST_REMEMBERED", 3)
    watch, records = Watch("id", "at", "100"), [{"id": n, "at": n} for n in range(10)]
    done = poll(watch, Memory(), records, cut_short=False, now=NOW)
    assert (done.is_crowded, len(done.memory.taken)) == (True, 3)
    assert poll(watch, done.memory, records, cut_short=False, now=NOW).fresh == []


@pytest.fixture
def shop(steps_with, site):  # noqa: F811
    """Two items to a page."""
    run = steps_with(ALLOW_LOOPBACK)
    run.items, run.api = [{"id": n, "at": f"2026-06-0{n}"} for n in range(1, 6)], site

    def page(request):
        items = [item for item in run.items if item["at"] > request.query.get("after", "")]
        return items[2 * int(request.query["page"]) - 2 :][:2]

    def define(pagination=None, **more):
        parameters = [{"name": "after", "type": "date"}, {"name": "colour"}]
        endpoint = {"path": "/items", "parameters": parameters, "pagination": {"type": "page", **(pagination or {})}}
        connector = {"id": "shop", "type": "rest_api", "connection": {"base_url": site.url}}
        run.write("connectors/shop.yaml", yaml.safe_dump(connector | {"endpoints": {"items": endpoint | more}}))

    site.on("/items", page)
    run.define = define
    define()
    return run


def test_a_poll_sends_the_watermark_and_keeps_ties(shop):
    asked = WATCH | {"watermark_param": "after", "colour": "red", "look_back": 0}
    assert shop("detect_new_data", **asked) == {"results": shop.items, "count": 5, "watermark": "2026-06-05"}
    shop.items.append({"id": 6, "at": "2026-06-05"})
    assert shop("detect_new_data", **asked)["results"] == shop.items[-1:]
    assert shop.api.requests[-1].query == {"after": "2026-06-04", "colour": "red", "page": "2"}
    assert shop("detect_new_data", **asked) == {"results": [], "count": 0, "watermark": "2026-06-05"}


def test_a_fetch_that_is_cut_short_loses_nothing_and_never_passes_for_empty(shop):
    shop.items.reverse()
    shop.define({"max_pages": 1})
    assert shop("detect_new_data", **WATCH)["count"] == 2
    assert "has more" in shop.notes
    with pytest.raises(InvalidInputError, match="cut short after 2 records"):
        shop("detect_new_data", **WATCH)
    shop.define()
    assert shop("detect_new_data", **WATCH)["results"] == shop.items[2:]


def test_the_cheap_check_makes_one_request(shop):
    def news(**more):
        shop.api.requests.clear()
        answer = has_news(shop.step(), "detect_new_data", DataWatch(**WATCH, look_back="0", **more))
        assert len(shop.api.requests) == 1
        return answer

    shop.items.reverse()
    assert news() is True
    shop("detect_new_data", **WATCH, look_back=0)
    assert (news(), news(source_order="newest_first")) == (None, False)
    shop.items.insert(0, {"id": 6, "at": "2026-06-05"})
    assert news() is True
    shop.api.on("/items", Answer(status=503))
    assert news() is None


def test_mistakes_are_named(shop):
    with pytest.raises(InvalidInputError, match="Did you mean 'at'"):
        shop("detect_new_data", **WATCH | {"watermark_field": "att"})
    with pytest.raises(InvalidInputError, match="Did you mean 'after'"):
        shop("detect_new_data", **WATCH, watermark_param="afer")
    with pytest.raises(ValidationError, match="such as 90m"):
        shop("detect_new_data", **WATCH, look_back="a week")
    shop.define(method="DELETE")
    with pytest.raises(InvalidInputError, match="cannot be polled"):
        shop("detect_new_data", **WATCH)
