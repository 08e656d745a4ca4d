"""What the forms call things, and what they put first, for someone who has never seen the keys."""

import re
from typing import Any

_LABELS = {
    "eq": "Equals",
    "ne": "Does not equal",
    "gt": "Is more than",
    "gte": "Is at least",
    "lt": "Is less than",
    "lte": "Is at most",
    "in": "Is one of",
    "not_in": "Is none of",
    "is_null": "Is empty",
    "not_null": "Is not empty",
    "asc": "Ascending",
    "desc": "Descending",
    "enum": "Allowed values",
    "cron": "When",
    "as": "Name of the item",
    "condition": "Only if",
    "for_each": "Repeat for each",
    "preview_from": "Show",
    "timezone": "Time zone",
    "string": "Text",
    "string[]": "List of texts",
    "integer": "Whole number",
    "integer[]": "List of whole numbers",
    "number[]": "List of numbers",
    "record[]": "List of records",
    "boolean": "Yes or no",
    "array": "List",
    "datetime": "Date and time",
    "system_prompt_additions": "Instructions for the model",
    "sql": "SQL",
    "knowledge_config": "Knowledge",
    "journal_config": "Journal",
    "team_config": "Teams",
    "base_url": "Address",
    "monitor_config": "Monitor",
    "on_incident": "Incident trigger",
    "config_overrides": "Its own settings",
    "skill_id": "Skill",
    "connector_id": "Connector",
    "folder_id": "Folder",
    "document_id": "Document",
    "data_workspace_table": "Workspace table",
    "data_workspace_db": "Workspace database",
    "file_export": "Download",
    "append_to_existing": "Append to a document",
    "triggers": "Trigger phrases",
    "output_schema": "Output schema",
    "llm_analyze": "Analyse with a model",
    "model_preference": "Model",
    "output_config": "Output",
    **{name: name.upper() for name in ("csv", "json", "html", "pdf", "xlsx")},
}
# Folded away until they are set.
RARE = {
    *("condition", "for_each", "as", "output_key", "retries", "retry_delay_seconds", "timeout_seconds", "on_failure"),
    *("parameters", "ignore_case", "expression", "transforms", "data", "create_if_missing", "schema_mapping", "enum"),
    *("workspace_id", "database_id", "system_prompt", "read_files", "merge_parts", "preview_limit", "on_timeout"),
    *("on_reject", "config_overrides", "rate_limit", "team_permissions", "overwrite", "include_charts", "max_records"),
    *("look_back", "watermark_param", "source_order", "namespace", "deduplication", "auto_enrich_graph", "required"),
    *("run_context", "approval_policy"),
    *("knowledge_config", "journal_config", "skills", "model_preference", "max_research_rounds", "deduplication_key"),
}
LONG_TEXTS = {"instructions", "prompt", "system_prompt", "system_prompt_additions", "sql", "message", "triggers"}
NAMES_A_FIELD = re.compile(r"(\w+_)?fields?(_[ab])?|(group_|route_)?by|(right_)?on|x|y|series|deduplication_key")
# What a section holds when it is added.
FIRST_VALUES: dict[str, Any] = {
    "schedule": {"cron": "0 9 * * *"},
    "monitor_config": {"interval": "30m"},
    "active_hours": {"start": "08:00", "end": "18:00"},
    "on_incident": {"min_severity": "high"},
    "output_schema": {"fields": [{"name": "summary"}]},
}
USUAL_TIMES = (
    ("0 * * * *", "Every hour"),
    ("0 6 * * *", "Every day at 06:00"),
    ("0 9 * * *", "Every day at 09:00"),
    ("0 18 * * *", "Every day at 18:00"),
    ("0 9 * * 1-5", "Monday to Friday at 09:00"),
    ("0 9 * * 1", "Mondays at 09:00"),
    ("0 9 1 * *", "The first of the month at 09:00"),
)


def label_of(key: str) -> str:
    words = key.replace("_", " ")
    return _LABELS.get(key, words[:1].upper() + words[1:])
