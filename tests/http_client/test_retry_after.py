from datetime import UTC, datetime

import pytest

from weirkeep.core.retry_after import asked_wait

NOON = datetime(2026, 1, 5, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": " 2.5"}, 2.5),
        ({"retry-after": "9" * 400}, 999_999_999),
        ({"retry-after": "Mon, 05 Jan 2026 12:01:00 GMT"}, 60),
        ({"retry-after": "Mon, 05 Jan 2026 12:01:00 GMT", "date": "Mon, 05 Jan 2026 12:00:45 GMT"}, 15),
        ({"retry-after": "Mon, 05 Jan 2026 11:00:00 GMT"}, 0),
        ({"retry-after": "-1"}, None),
        ({}, None),
    ],
)
def test_both_forms_are_read(headers, seconds):
    assert asked_wait(headers, NOON) == seconds
