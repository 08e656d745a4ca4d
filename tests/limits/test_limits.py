"""Every limit is stated in the manual, and refuses what is past it within caps on memory and time."""

import json
import os
import re
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest

from tests.limits import of_files, of_playbooks, of_servers, of_sql  # noqa: F401
from tests.limits.table import CASES, LIMITS, figure, is_refused
from weirkeep.core.settings import Settings

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/limits.md").read_text()


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, one_authority):
    command = [sys.executable, "-m", "tests.limits.capped", tmp_path_factory.mktemp("capped")]
    environ = os.environ | {"SSL_CERT_FILE": str(one_authority), "MALLOC_ARENA_MAX": "1"}
    done = subprocess.run(command, cwd=ROOT, env=environ, capture_output=True, text=True, check=False)
    return dict(map(json.loads, done.stdout.splitlines())), f"It ended with {done.returncode}: {done.stderr[-2000:]}"


@pytest.mark.parametrize("name", CASES)
def test_what_is_past_a_limit_is_refused_by_its_figure(outcomes, name):
    (found, ending), case = outcomes, CASES[name]
    assert name in found, ending
    assert is_refused(case, found[name]), found[name]


def test_every_limit_has_a_case():
    assert {case.limit for case in CASES.values()} == set(LIMITS)


def test_the_manual_states_every_limit():
    stated = re.findall(r"^\| [^|]+ \| ([^|]+) \| `([A-Z_]+)` \|$", PAGE, re.MULTILINE)
    assert sorted(stated) == sorted((figure(name, value), name) for name, value in LIMITS.items())


def test_the_manual_gives_the_defaults_of_limits_that_are_settings():
    stated = re.findall(r"^\| [^|]+ \| ([^|]+) \| `([a-z_.]+)` \|$", PAGE, re.MULTILINE)
    assert stated
    assert stated == [(f"{reduce(getattr, name.split('.'), Settings()):,}", name) for _, name in stated]
