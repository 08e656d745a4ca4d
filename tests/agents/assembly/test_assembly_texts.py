"""What is read from a request, and what is kept from a model."""

import pytest

from weirkeep.agents.assembly import wishes
from weirkeep.agents.assembly.hiding import HIDDEN, masked, unmasked, without_credentials


@pytest.mark.parametrize(
    ("said", "schedule"),
    [
        ("every Monday at 8", {"cron": "0 8 * * 1"}),
        ("each weekday at 5:30 pm, Europe/Berlin", {"cron": "30 17 * * 1-5", "timezone": "Europe/Berlin"}),
        ("every evening at seven", {"cron": "0 19 * * *"}),
        ("every 15 minutes", {"cron": "*/15 * * * *"}),
        ("monthly on the 3rd at 12am", {"cron": "0 0 3 * *"}),
        ("the daily totals", None),
        ("do not run it every day", None),
    ],
)
def test_schedules(said, schedule):
    assert wishes.schedule_in(said) == schedule


@pytest.mark.parametrize(
    ("said", "field"),
    [
        ("The results don\u2019t include employer information", ("employer", None)),
        ("the zip code is missing", ("zip_code", None)),
        ("take employer from donor.firm", ("employer", "donor.firm")),
        ("add the website field to orders", ("website", None)),
        ("also include a spreadsheet", None),
    ],
)
def test_fields(said, field):
    assert wishes.field_in(said) == field


def test_destinations_are_wanted_or_are_to_go():
    found = wishes.destinations_in("no spreadsheet, a CSV instead")
    assert [(each["format"], is_wanted) for each, is_wanted in found] == [("xlsx", False), ("csv", True)]


@pytest.mark.parametrize(
    "said",
    [
        "my API key is {}",
        "the token for the shop: {}",
        "password: {}",
        "use {} as the key",
        "Authorization: Bearer {}",
        "https://shop.example/?api_key={}&page=2",
        "postgres://me:{}@db.example/shop",
    ],
)
def test_a_credential_in_a_request_is_hidden(said):
    assert without_credentials(said.format("swordfish9")) == said.format(HIDDEN)


def test_ordinary_words_stay():
    said = "The key facts of committee C00401224 in sales_2024_by_region since 2026-03-01. The secret is patience."
    assert without_credentials(said) == said


def test_a_hidden_value_comes_back_only_in_its_own_place():
    steps = [{"name": "a", "input_key": "orders", "inputs": {"api_key": "plain", "token": "{given}"}}]
    original = {"headers": {"X-Shop": "plain", "Accept": "text/csv"}, "steps": steps}
    original["parameters"] = [{"name": "code", "sent_as": "access_token", "default": 1234}]
    shown = masked(original)
    assert (str(shown).count(HIDDEN), "plain" in str(shown), "1234" in str(shown)) == (3, False, False)
    added = {"name": "b", "inputs": {"api_key": HIDDEN}}
    assert unmasked(shown | {"steps": [added, *shown["steps"]]}, original) == original | {"steps": [added, *steps]}
