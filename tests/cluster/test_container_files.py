"""No Docker engine is at hand, so these read the files. `test_cluster.py` runs their commands."""

import json
import re
import tomllib
from pathlib import Path

import pytest
import typer.main

from tests.support.cluster import COMPOSE
from weirkeep.cli.main import app

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
SERVICES = COMPOSE["services"]


def instruction(name):
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.MULTILINE)[-1]


@pytest.mark.parametrize("service", SERVICES.values(), ids=SERVICES)
def test_nothing_runs_as_root(service):
    user = service.get("user") or ("build" in service and instruction("USER"))
    assert user and user.partition(":")[0] not in ("root", "0")


def test_only_the_console_is_published_beyond_the_host():
    ports = [port for service in SERVICES.values() for port in service.get("ports", ())]
    assert [port for port in ports if not port.startswith("127.0.0.1:")] == ["8000:8000"]
    assert "127.0.0.1:3000:3000" in SERVICES["weirkeep"]["ports"]


@pytest.mark.parametrize(
    "words", [json.loads(instruction("CMD")), SERVICES["weirkeep"]["command"], SERVICES["worker"]["command"]]
)
def test_each_command_is_one_that_weirkeep_takes(words):
    command = typer.main.get_command(app).commands[words[0]]
    assert command.make_context(words[0], words[1:]).params


def test_the_image_gets_all_that_the_wheel_needs():
    let_in = set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    sources = PROJECT["tool"]["hatch"]["build"]["targets"]["sdist"]["only-include"]
    assert let_in == {*sources, "pyproject.toml", "requirements.lock", "README.md", "LICENSE"}
    extras = set(re.search(r"'\.\[(.*)]'", DOCKERFILE)[1].split(","))
    assert "workers" in extras and extras <= set(PROJECT["project"]["optional-dependencies"])
