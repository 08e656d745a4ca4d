"""Weirkeep's code locations, as a Dagster workspace names them."""

from pathlib import Path

import yaml

_PACKAGE = Path(__file__).resolve().parents[1]


def code_folder() -> Path:
    """Where `platform_defs` is: inside an installed package, or at the root of a checkout."""
    installed = _PACKAGE / "code_location"
    return installed if installed.is_dir() else _PACKAGE.parents[1]


def code_locations() -> list[dict[str, str]]:
    """Each `python_module` of `workspace.yaml`, with the absolute working directory that Dagster needs."""
    workspace = yaml.safe_load((code_folder() / "workspace.yaml").read_text())
    return [each["python_module"] | {"working_directory": str(code_folder())} for each in workspace["load_from"]]
