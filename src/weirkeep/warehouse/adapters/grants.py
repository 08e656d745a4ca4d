"""What a connection's user may change, in each engine's own words."""

import re
from collections.abc import Iterable, Iterator

from weirkeep.warehouse.base import Row

_USER_SCHEMA = "n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'"
# Through any role that the user belongs to, and as an owner too.
POSTGRES = f"""
    WITH me AS (SELECT rolsuper FROM pg_roles WHERE rolname = current_user)
    SELECT 'it is a superuser' FROM me WHERE rolsuper
    UNION ALL (
      SELECT string_agg(privilege, ' and ' ORDER BY privilege) || ' on ' || n.nspname || '.' || c.relname
      FROM me, pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
           unnest(ARRAY['INSERT', 'UPDATE', 'DELETE', 'TRUNCATE']) privilege
      WHERE NOT rolsuper AND {_USER_SCHEMA} AND c.relkind IN ('r', 'p', 'v', 'f')
        AND CASE WHEN privilege IN ('INSERT', 'UPDATE') THEN has_any_column_privilege(c.oid, privilege)
                 ELSE has_table_privilege(c.oid, privilege) END
      GROUP BY n.nspname, c.relname ORDER BY n.nspname, c.relname)
    UNION ALL (
      SELECT 'CREATE in the schema ' || n.nspname FROM me, pg_namespace n
      WHERE NOT rolsuper AND {_USER_SCHEMA} AND has_schema_privilege(n.oid, 'CREATE') ORDER BY n.nspname)
    UNION ALL SELECT 'CREATE in the database' FROM me
      WHERE NOT rolsuper AND has_database_privilege(current_database(), 'CREATE')"""

SNOWFLAKE = """
    SELECT DISTINCT privilege_type || ' on ' || table_schema || '.' || table_name
    FROM information_schema.table_privileges
    WHERE privilege_type IN ('INSERT', 'UPDATE', 'DELETE', 'TRUNCATE', 'OWNERSHIP')
      AND grantee IN (SELECT role_name FROM information_schema.enabled_roles) ORDER BY 1"""

# With those of the session's roles, which information_schema leaves out.
MYSQL = "SHOW GRANTS"
_MYSQL_GRANT = re.compile(r"GRANT (.+?) ON (.+?) TO ", re.DOTALL)
_MYSQL_WRITES = ("ALL PRIVILEGES", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER")


def mysql_writes(grants: Iterable[Row]) -> Iterator[str]:
    """Never a whole line, which in MariaDB ends with the password's hash."""
    for found in filter(None, (_MYSQL_GRANT.match(line) for (line,) in grants)):
        held = [each.strip() for each in re.sub(r"\([^)]*\)", "", found[1]).split(",")]
        if writes := [each for each in held if each in _MYSQL_WRITES]:
            yield f"{' and '.join(writes)} on {found[2].replace('`', '')}"
