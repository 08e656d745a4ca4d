"""A table that nobody has loaded for months may be meant to lie still."""

import re
import shlex

import pytest


@pytest.mark.parametrize(("days", "is_offered"), [(2, False), (400, True)])
def test_the_diagnosis_offers_to_stop_checking_its_freshness(cli, lite, days, is_offered):
    lite.sql(f"""CREATE TABLE orders (amount integer, created_at timestamp);
        INSERT INTO orders VALUES (1, datetime('now', '-{days} days', '-7 hours'))""")
    cli("connect", "wh", lite.url), cli("enroll", "wh", "--all")
    assert ("400 days old" in cli("scan").out) == is_offered
    offer = re.search(r"`weirkeep (table set .*?)`", " ".join(cli("incidents", "--json").json[0]["steps"]))
    assert bool(offer) == is_offered
    if offer:
        assert [cli(*shlex.split(offer[1])).status, cli("scan").status, cli("incidents", "--json").json] == [0, 0, []]
