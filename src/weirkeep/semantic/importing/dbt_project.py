"""Finds a dbt project's semantic models and metrics, without dbt and without running any of its Jinja."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from weirkeep.catalog.lineage.sources.manifest import read_manifest
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, WeirkeepError
from weirkeep.files.folders import files_under
from weirkeep.files.text import read_text
from weirkeep.files.yaml_file import read_document, read_yaml
from weirkeep.semantic.importing.cargo import Cargo
from weirkeep.semantic.importing.dbt_spec import Metric, Model, Named, ProjectFile, Properties, SemanticModel

PROJECT_FILE = "dbt_project.yml"
_REFERENCE = re.compile(r"""(?:\{\{)?\s*(?:ref|source)\(([^()]*)\)\s*(?:\}\})?""")
_VERSION = re.compile(r""",\s*(?:v|version)\s*=\s*["']?([\w.]+)["']?""")
_DOC_CALL = re.compile(r"""\{\{-?\s*doc\((?:[^(),]*,)?\s*["'](\w+)["']\s*\)\s*-?\}\}""")
_DOC_BLOCK = re.compile(r"\{%-?\s*docs\s+(\w+)\s*-?%\}")
_DOC_END = re.compile(r"\{%-?\s*enddocs\s*-?%\}")


@dataclass
class DbtProject:
    root: Path
    settings: ProjectFile
    semantic_models: list[SemanticModel] = field(default_factory=list)
    # Each with the semantic model that it is written in, if any.
    metrics: list[tuple[Metric, str | None]] = field(default_factory=list)
    models: dict[str, Model] = field(default_factory=dict)

    @property
    def folders(self) -> list[Path]:
        return [folder for name in self.settings.model_paths if (folder := self.root / name).is_dir()]

    def table_names(self, reference: str) -> list[str]:
        """What the warehouse may call the table of a `ref()`, the surest first."""
        found = _REFERENCE.fullmatch(reference.strip())
        quoted = re.findall(r"""["']([^"']+)["']""", _VERSION.sub("", found[1])) if found else [reference]
        if not quoted:
            raise InvalidInputError(f"The model {reference[:80]} is not understood.", "Write ref('NAME').")
        name, asked = quoted[-1], _VERSION.search(reference)
        model = self.models.get(name)
        version = asked[1] if asked else model.latest_version if model else None
        names = [None if asked else self._built.get(name), model and model.config.alias]
        return [each for each in (*names, version and f"{name}_v{version}", None if asked else name) if each]

    def described(self, text: str) -> str:
        return _DOC_CALL.sub(lambda found: self._docs.get(found[1], ""), text).strip()

    @cached_property
    def _built(self) -> dict[str, str]:
        """Where the last run of dbt put each model, if it left a manifest."""
        with suppress(WeirkeepError):
            nodes = read_manifest(self.root / self.settings.target_path / "manifest.json").nodes.values()
            tables = [(node.name, ".".join(f'"{part}"' for part in node.parts)) for node in nodes if node.is_table]
            # The versions of a model share its name.
            return {name: table for name, table in tables if not re.search(r'_v[\d_]+"$', table)}
        return {}

    @cached_property
    def _docs(self) -> dict[str, str]:
        blocks: dict[str, str] = {}
        for path in (path for folder in self.folders for path in files_under(folder, ".md")):
            with suppress(WeirkeepError):
                parts = _DOC_BLOCK.split(read_text(path, most_bytes=limits.YAML_BYTES))
                blocks |= {
                    name: _DOC_END.split(text)[0].strip() for name, text in zip(parts[1::2], parts[2::2], strict=True)
                }
        return blocks


def read_project(path: Path, cargo: Cargo) -> DbtProject:
    """`path` is a project's folder, or a folder or a file of its YAML."""
    homes = (folder for folder in (path, *path.parents) if (folder / PROJECT_FILE).is_file())
    home = next(homes, None)
    settings = read_yaml(home / PROJECT_FILE, ProjectFile) if home else ProjectFile.model_validate({"name": path.stem})
    project = DbtProject(home or path, settings)
    folders = project.folders if home == path else [path] if path.is_dir() else []
    files = (
        [path] if path.is_file() else [each for folder in folders for each in files_under(folder, (".yml", ".yaml"))]
    )
    for file in dict.fromkeys(files):
        with cargo.carrying(f"file {file.name}"):
            _read_file(file, project, cargo)
    return project


def _read_file(path: Path, project: DbtProject, cargo: Cargo) -> None:
    document = read_document(path, Properties)
    data: dict[str, Any] = document.data if isinstance(document.data, dict) else {}
    before = len(project.semantic_models) + len(project.metrics)
    project.semantic_models += filter(
        _is_enabled, cargo.each("semantic model", data.get("semantic_models"), SemanticModel)
    )
    project.metrics += [(each, None) for each in cargo.each("metric", data.get("metrics"), Metric) if _is_enabled(each)]
    for model in filter(_is_enabled, cargo.each("model", data.get("models"), Model)):
        project.models[model.name] = model
        with cargo.carrying(f"semantic model {model.name}"):
            _read_embedded(model, project, cargo)
    for query in cargo.each("saved query", data.get("saved_queries"), Named):
        cargo.leave_out(f"saved query {query.name}", "Queries are not saved here. Run it with `weirkeep query`.")
    if len(project.semantic_models) + len(project.metrics) > before:
        for origin, cause, _ in document.problems:
            cargo.leave_out(f"line {origin.line} of {path.name}", cause)


def _read_embedded(model: Model, project: DbtProject, cargo: Cargo) -> None:
    enabling = model.semantic_model
    if enabling is False or (enabling is not True and enabling.enabled is False):
        return
    name = model.name if enabling is True else enabling.name or model.name
    columns = [(column, cargo.as_name(column.name)) for column in model.columns if column.entity or column.dimension]
    entities = [column.as_part(column.entity, spelled) for column, spelled in columns if column.entity]
    dimensions = [column.as_part(column.dimension, spelled) for column, spelled in columns if column.dimension]
    fields = model.model_dump(include={"description", "primary_entity", "agg_time_dimension"}) | {
        "name": name,
        "model": f"ref('{model.name}')",
        "entities": [*entities, *model.derived_semantics.entities],
        "dimensions": [*dimensions, *model.derived_semantics.dimensions],
    }
    project.semantic_models.append(SemanticModel.model_validate(fields))
    project.metrics += [(each, name) for each in cargo.each("metric", model.metrics, Metric) if _is_enabled(each)]


def _is_enabled(part: Named) -> bool:
    return part.config.enabled is not False
