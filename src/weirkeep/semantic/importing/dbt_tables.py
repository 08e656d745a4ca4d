"""dbt's semantic models and time spines, as table entries."""

from typing import Any

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.names import unused_name
from weirkeep.semantic.entries.tables import ColumnEntry, EntityEntry, TableEntry
from weirkeep.semantic.importing.cargo import Cargo
from weirkeep.semantic.importing.dbt_project import DbtProject
from weirkeep.semantic.importing.dbt_spec import Model, Named, SemanticModel, TimeSpine, without_jinja
from weirkeep.semantic.own_columns import catalog_column


def carry_tables(project: DbtProject, cargo: Cargo) -> None:
    for model in project.semantic_models:
        with cargo.carrying(f"semantic model {model.name}"):
            _carry_model(model, project, cargo)
    for each in project.models.values():
        # Days need no table here, so a spine matters only for its custom grains.
        if each.time_spine and each.time_spine.custom_granularities:
            with cargo.carrying(f"time spine {each.name}"):
                _carry_calendar(each, each.time_spine, project, cargo)


def wording(part: Named, project: DbtProject) -> dict[str, Any]:
    """The name, and whichever of the description and the label say more than it."""

    def adds(text: str) -> bool:
        return text.casefold().replace("_", " ") not in ("", part.name.casefold().replace("_", " "))

    description, label = project.described(part.description), part.label.strip()
    return {
        "name": part.name,
        "description": description if adds(description) else "",
        "synonyms": [label] * adds(label),
    }


def _carry_model(model: SemanticModel, project: DbtProject, cargo: Cargo) -> None:
    structure = cargo.structure(project.table_names(model.model))
    columns, entities = [], []
    for dimension in model.dimensions:
        with cargo.carrying(f"dimension {model.name}.{dimension.name}"):
            grain = (dimension.granularity or "day") if dimension.type == "time" else None
            fields = {"sql": _sql(dimension.name, dimension.expr), "partition": dimension.is_partition}
            fields["grain"] = None if grain in ("nanosecond", "microsecond") else grain
            columns.append(ColumnEntry.model_validate(wording(dimension, project) | fields))
    for entity in model.entities:
        with cargo.carrying(f"entity {model.name}.{entity.name}"):
            if entity.type == "natural":
                raise InvalidInputError(
                    "Joins to a table with a row for each period of validity are not supported.",
                    "Join to a view of its current rows instead.",
                )
            fields = {"name": entity.name, "type": entity.type, "sql": _sql(entity.name, entity.expr)}
            entities.append(EntityEntry.model_validate(fields))
    keys = [catalog_column(structure, each.sql or each.name) for each in entities if each.type == "primary"]
    # A partitioned table repeats its key in each partition.
    key = [keys[0].name, *(each.name for each in columns if each.partition)] if keys and keys[0] else []
    fields = {"table": str(structure.name), "entity": model.primary_entity, "time": model.agg_time_dimension}
    parts = {"entities": entities, "primary_key": key, "columns": columns}
    cargo.add_table(TableEntry.model_validate(wording(model, project) | fields | parts), structure)


def _carry_calendar(model: Model, spine: TimeSpine, project: DbtProject, cargo: Cargo) -> None:
    structure, day = cargo.structure(project.table_names(model.name)), spine.standard_granularity_column
    if any(column.name == day and (column.granularity or "day").lower() != "day" for column in model.columns):
        raise InvalidInputError("Custom grains need a calendar with a row for each day.")
    grains = {each.name: each.column_name or each.name for each in spine.custom_granularities}
    if missing := [column for column in (day, *grains.values()) if not catalog_column(structure, column)]:
        raise InvalidInputError(f"{structure.name} has no column '{missing[0]}'.")
    fields = {
        "name": unused_name(model.name, cargo.tables),
        "table": str(structure.name),
        "time": day,
        "grains": grains,
    }
    cargo.add_table(TableEntry.model_validate(wording(model, project) | fields), structure)


def _sql(name: str, expr: str | None) -> str | None:
    return without_jinja(expr.strip()) if expr and expr.strip() != name else None
