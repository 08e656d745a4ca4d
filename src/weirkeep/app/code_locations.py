"""Weirkeep's code locations, as a Dagster workspace names them."""

import yaml

from weirkeep.app.dagster_home import code_folder


def code_locations() -> list[dict[str, str]]:
    """Each `python_module` of `workspace.yaml`, with the absolute working directory that Dagster needs."""
    workspace = yaml.safe_load((code_folder() / "workspace.yaml").read_text())
    return [each["python_module"] | {"working_directory": str(code_folder())} for each in workspace["load_from"]]
