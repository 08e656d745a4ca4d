"""What in a query would do more than read tables, on each engine. Where there is no objection, it is empty."""

import re

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

_CHANGES, _WAITS, _REACHES, _RUNS = (
    "changes the database or the session",
    "waits or takes a lock",
    "reaches files or other servers",
    "runs SQL that cannot be checked",
)
_UNSAFE_FUNCTIONS = {
    "postgres": {
        _CHANGES: r"nextval|setval|setseed|set_config|set_limit|txid_current|lo_\w+|lowrite|loread|(brin|gin)_\w+"
        r"|pg_(terminate|cancel|reload|rotate|promote|switch|create|drop|copy|backup|start|stop|log|logical|import"
        r"|notify|export|replication|sync|prewarm|truncate|restore|clear|nextoid|current_xact_id$|wal_replay)\w*"
        r"|pg_stat_\w*(reset|force)\w*|binary_upgrade_\w+|heap_force_\w+|(cron|pg_background)[._]\w+",
        _WAITS: r"pg_sleep\w*|pg_(try_)?advisory_\w+",
        _REACHES: r"dblink\w*|postgres_fdw_\w+|pg_(read|ls|file|logdir)_\w+|pg_(stat_file|current_logfile)"
        r"|pg_(hba_file_rules|ident_file_mappings|show_all_file_settings)|http(_\w+)?|(aws_\w+|net)\.\w+",
        _RUNS: r"(query|cursor|table|schema|database)_to_xml\w*|ts_stat|ts_rewrite|crosstab\d?|connectby|xpath_table",
    },
    "duckdb": {
        _CHANGES: r"nextval|setval|setseed|(force_)?checkpoint|(enable|disable|truncate|register|deregister)_\w+"
        r"|write_log|\w+_external_resource|\w+_grammar_extension|dbgen|dsdgen|(start|stop)_ui\w*",
        _WAITS: r"sleep_ms|pg_sleep",
        _REACHES: r"read_\w+|\w+_(scan|attach)\w*|(parquet|iceberg|delta|ducklake)_\w+|sniff_csv|glob|getenv|st_read\w*"
        r"|load_aws_credentials|duckdb_secrets|which_secret|http_\w+",
        _RUNS: r"query|query_table|json_execute_serialized_sql|(postgres|mysql|sqlite|odbc)_(query|execute)",
    },
    "sqlite": {
        _CHANGES: r"load_extension|fts3_tokenizer|pragma_(optimize|wal_checkpoint)",
        _REACHES: r"readfile|writefile|edit|fsdir|zipfile",
        _RUNS: r"eval",
    },
    "mysql": {
        _CHANGES: r"nextval|setval|last_insert_id|(group_replication|keyring|audit_log|asynchronous_connection)_\w+",
        _WAITS: r"sleep|benchmark|get_lock|release_(all_)?locks?|service_\w+_locks|(master|source)_\w+_wait|wait_\w+",
        _REACHES: r"load_file|sys_(exec|eval)|spider_\w+",
    },
    "snowflake": {
        _CHANGES: r"system\$.*|nextval|getnextval|setvariable",
        _REACHES: r"get_presigned_url|build_\w+_file_url|infer_schema|to_file|directory",
        _RUNS: r"to_query|result_scan",
    },
    "trino": {_RUNS: r"query|raw_query|native_query|procedure"},
}
# Narrower than the lists above, since `t.lo_revenue` and `t.http_status` are ordinary columns.
_FIELD_CALLS = (
    r"pg_\w+|dblink\w*|nextval|setseed|ts_stat|crosstab\d?|http_(get|head|delete)|lo_(import|unlink|create?|get)"
)
# DuckDB reads a file when a table's name looks like a path, however it is quoted.
_FILE_NAME = re.compile(
    r"\w+://.*|.*\.(csv|tsv|parquet|json|jsonl|ndjson|txt|xlsx|avro|arrow|db|ddb|duckdb|sqlite|gz|zst)(\?.*)?",
    re.IGNORECASE | re.DOTALL,
)
_WRITES = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Command, exp.Set, exp.Pragma, exp.Use, exp.TruncateTable)


def objection_to_tokens(ahead: list[Token], dialect: str) -> str:
    """Some of these clauses do not parse, and deserve a better message than a syntax error."""
    if ahead[0].token_type is TokenType.INTO:
        return "INTO writes to a table, a file or a variable"
    if ahead[0].token_type is TokenType.HINT:
        return "An optimizer hint can change the session's limits"
    if ahead[0].token_type is TokenType.COLON_EQ and dialect == "mysql":
        return ":= sets a variable"
    words = [token.text.upper() if token.end - token.start + 1 == len(token.text) else "" for token in ahead]
    if words == ["LOCK", "IN", "SHARE", "MODE"]:
        return "A locking clause blocks writers"
    return f"NEXT VALUE FOR {_CHANGES}" if words[:3] == ["NEXT", "VALUE", "FOR"] else ""


def objection_to_node(node: exp.Expr, dialect: str) -> str:
    if isinstance(node, _WRITES):
        return f"The query holds a {node.key.upper()} statement"
    if isinstance(node, exp.CTE) and not isinstance(node.this, exp.Query | exp.Values | exp.Pivot):
        return "A WITH clause holds something other than a query"
    if isinstance(node, exp.Lock):
        return "A locking clause blocks writers"
    if isinstance(node, exp.DynamicIdentifier) and node.args.get("expressions") is not None:
        return f"A function named through IDENTIFIER {_RUNS}"
    if isinstance(node, exp.Table) and _is_file(node, dialect):
        return "The query reads a file, not a table"
    for name in _called_names(node, dialect):
        if effect := _unsafe_effect(name, dialect):
            return f"The function {name} {effect}"
    return ""


def _is_file(table: exp.Table, dialect: str) -> bool:
    if isinstance(table.this, exp.Var | exp.Literal):
        return dialect == "snowflake"  # A stage, such as @exports.
    return dialect in ("duckdb", "") and bool(_FILE_NAME.fullmatch(".".join(part.name for part in table.parts)))


def _called_names(node: exp.Expr, dialect: str) -> list[str]:
    if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc):
        schema = node.parent.this.name if isinstance(node.parent, exp.Dot) else ""
        schema = node.parent.db if isinstance(node.parent, exp.Table) else schema
        return [node.name.lower(), f"{schema}.{node.name}".lower()]
    if isinstance(node, exp.Func):
        # GLOB is an operator too, and lists files only as a source.
        is_operator = isinstance(node, exp.Binary) and not isinstance(node.parent, exp.Table | exp.Lateral)
        return [] if is_operator else [name.lower() for name in node.sql_names()]
    if isinstance(node, exp.Dot) or (isinstance(node, exp.Column) and node.table):
        return _called_as_field(node, dialect)
    return []


def _called_as_field(node: exp.Dot | exp.Column, dialect: str) -> list[str]:
    """Snowflake writes `sequence.nextval`, and PostgreSQL reads `(x).f` and `x.f` as `f(x)`."""
    name = node.name.lower()
    if dialect in ("postgres", "") and re.fullmatch(_FIELD_CALLS, name):
        return [name]
    return [name] if name == "nextval" and dialect in ("snowflake", "mysql", "") else []


def _unsafe_effect(name: str, dialect: str) -> str:
    engines = [_UNSAFE_FUNCTIONS[dialect]] if dialect else _UNSAFE_FUNCTIONS.values()
    return next((effect for rules in engines for effect, names in rules.items() if re.fullmatch(names, name)), "")
