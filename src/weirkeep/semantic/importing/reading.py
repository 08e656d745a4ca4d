"""Tells which format a path holds, and gathers what it defines."""

from pathlib import Path
from typing import Any

from pydantic import RootModel

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.files.json_file import read_json
from weirkeep.files.yaml_file import read_document
from weirkeep.semantic.importing.cargo import Cargo
from weirkeep.semantic.importing.dbt_metrics import Metrics
from weirkeep.semantic.importing.dbt_project import PROJECT_FILE, read_project
from weirkeep.semantic.importing.dbt_tables import carry_tables
from weirkeep.semantic.importing.ossie import Ossie
from weirkeep.semantic.importing.ossie_spec import SemanticModel

_GIVE = "Give the folder of a dbt project, one of its YAML files, or an Ossie (OSI) file."


def gather(path: Path, cargo: Cargo) -> str:
    """Returns what the source calls itself."""
    if not path.exists():
        raise NotFoundError(f"{path} does not exist.", _GIVE)
    path = path.parent if path.name == PROJECT_FILE else path
    if path.is_file() and (models := _ossie_models(path)):
        for model in cargo.each("semantic model", models, SemanticModel):
            Ossie(cargo).carry(model)
        name = path.stem
    else:
        project = read_project(path, cargo)
        carry_tables(project, cargo)
        Metrics(project, cargo).carry()
        name = project.settings.name + ("" if path == project.root else f"_{path.stem}")
    if not (cargo.tables or cargo.measures or cargo.left_out):
        raise InvalidInputError(f"{path} has no semantic models or metrics.", _GIVE)
    return name


def _ossie_models(path: Path) -> Any:
    if path.suffix.lower() == ".json":
        data = read_json(path, most_bytes=limits.OSSIE_JSON_BYTES, fix=_GIVE)
    else:
        data = read_document(path, RootModel[Any]).data
    if isinstance(data, dict) and (models := [data] if "datasets" in data else data.get("semantic_model")):
        return models
    if path.suffix.lower() == ".json":
        raise InvalidInputError(f"{path} is JSON, but not an Ossie file.", _GIVE)
    return None
