"""The SQL that PostgreSQL keeps: its views' definitions, and the statements that pg_stat_statements has seen."""

import json
from collections.abc import Collection

from weirkeep.core.batching import batched
from weirkeep.core.refs import TableName
from weirkeep.warehouse import trees
from weirkeep.warehouse.base import LoggedStatement, Warehouse

# A statement holds a lock on each view and table that it prints, and the server has room for only so many.
_VIEWS_PER_STATEMENT = 250
_VIEWS = """
    FROM pg_rewrite r JOIN pg_class c ON c.oid = r.ev_class JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE r.rulename = '_RETURN' AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'"""
_READ_BY_THE_VIEW = """
    FROM pg_depend d WHERE d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
                       AND d.refclassid = 'pg_class'::regclass"""

# Every change to a row of the catalog gives it a later xmin.
_STRUCTURE = " UNION ALL ".join(
    f"SELECT '{table}', count(*), sum(xmin::text::int8) FROM {table}"
    for table in ("pg_namespace", "pg_class", "pg_attribute", "pg_rewrite")
)

# Replacing a view rewrites its rule. Renaming a table does not, though the view then reads another name.
_VERSIONS = f"""
    SELECT n.nspname, c.relname, concat_ws(':', r.oid, r.xmin,
      ARRAY(SELECT read::regclass FROM (SELECT DISTINCT d.refobjid AS read {_READ_BY_THE_VIEW}) AS reads ORDER BY read))
    {_VIEWS}"""

# With an empty search path, the definitions name every table with its schema. Printing one waits for whoever is
# truncating or altering a table that it reads, so such views are left out.
_DEFINITIONS = f"""
    SELECT set_config('search_path', '', true);
    WITH locked AS MATERIALIZED (
      SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
    SELECT n.nspname, c.relname, CASE WHEN NOT EXISTS (
      SELECT {_READ_BY_THE_VIEW} AND d.refobjid IN (SELECT relation FROM locked)) THEN pg_get_viewdef(c.oid) END
    {_VIEWS} AND (n.nspname, c.relname) IN (
      SELECT (wanted ->> 0)::name, (wanted ->> 1)::name FROM json_array_elements({{wanted}}) AS wanted)"""

_STATEMENTS_SCHEMA = """
    SELECT n.nspname FROM pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace
    WHERE e.extname = 'pg_stat_statements'"""
_STATEMENTS = r"""
    SELECT DISTINCT query FROM {schema}.pg_stat_statements
    WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND query ~* '\m(into|update|delete|create)\M'"""


def structure_version(warehouse: Warehouse) -> str:
    return str(sorted(map(tuple, warehouse.rows(_STRUCTURE))))


def view_versions(warehouse: Warehouse) -> dict[TableName, str]:
    return {TableName(schema, view): version for schema, view, version in warehouse.rows(_VERSIONS)}


def definitions_of(warehouse: Warehouse, views: Collection[TableName]) -> dict[TableName, str]:
    definitions: dict[TableName, str] = {}
    for some in batched(sorted(views), _VIEWS_PER_STATEMENT):
        wanted = json.dumps(some, ensure_ascii=False)
        rows = warehouse.rows(_DEFINITIONS.format(wanted=warehouse.sql(trees.text(wanted))))
        definitions |= {TableName(schema, view): sql for schema, view, sql in rows if sql}
    return definitions


def query_history(warehouse: Warehouse) -> list[LoggedStatement]:
    """Empty without the extension. Other users' statements show only to members of pg_read_all_stats."""
    return [
        LoggedStatement(statement)
        for (schema,) in warehouse.rows(_STATEMENTS_SCHEMA)
        for (statement,) in warehouse.rows(_STATEMENTS.format(schema=warehouse.sql(trees.name(schema))))
    ]
