"""The manual covers what exists, and its examples load."""

import re
from pathlib import Path

import pytest
import typer

from platform_defs.definitions import build_definitions
from resources.project import ProjectResource
from weirkeep.cli.main import app
from weirkeep.core.settings import Settings
from weirkeep.files.settings_file import load_settings

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def commands(group, path=()):
    for name, command in group.commands.items():
        yield from commands(command, (*path, name)) if hasattr(command, "commands") else [((*path, name), command)]


def test_every_command_and_option_is_in_the_reference():
    lines = PAGES[ROOT / "docs/commands.md"].splitlines()
    undocumented = []
    for path, command in commands(typer.main.get_command(app)):
        row = next((line for line in lines if re.match(rf"\| `{' '.join(path)}[ `]", line)), "")
        options = [name for each in command.params for name in each.opts if name.startswith("--") and name != "--json"]
        undocumented += [(path, name) for name in (path[-1], *options) if name not in row]
    assert undocumented == []


def keys_of(schema):
    return {key for model in [schema, *schema["$defs"].values()] for key in model.get("properties", ())}


def test_every_setting_is_documented():
    manual = "".join(PAGES.values())
    assert {key for key in keys_of(Settings.model_json_schema()) if not re.search(rf"\b{key}[`:.]", manual)} == set()


def test_every_asset_sensor_and_schedule_is_documented(tmp_path):
    repository = build_definitions(ProjectResource(folder=str(tmp_path))).get_repository_def()
    names = [each.name for each in (*repository.sensor_defs, *repository.schedule_defs)]
    names += [key.to_user_string() for key in repository.asset_graph.get_all_asset_keys()]
    assert [name for name in names if f"| `{name}` |" not in PAGES[ROOT / "docs/dagster.md"]] == []


@pytest.mark.parametrize(
    "page", [page for page, text in PAGES.items() if "```yaml" in text], ids=lambda page: page.name
)
def test_examples_of_settings_load(page, tmp_path):
    """An example that starts with another file's name is loaded by that feature's tests."""
    for example in re.findall(r"```yaml\n(?!# [a-z]+/)(.*?)```", PAGES[page], re.DOTALL):
        (tmp_path / "weirkeep.yaml").write_text(example)
        assert load_settings(tmp_path, {}) != Settings()


def test_links_lead_somewhere():
    links = [(page, link) for page, text in PAGES.items() for link in re.findall(r"\]\((?!http|#)([^)#\s]+)", text)]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
