"""Times and tables, as every other document gives them."""

from datetime import datetime

from typing_extensions import TypedDict

from weirkeep.core.refs import TableName


def time_json(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def any_time_json(moment: datetime | None) -> str | None:
    return time_json(moment) if moment else None


class TableJson(TypedDict):
    schema: str
    table: str


def table_json(name: TableName) -> TableJson:
    return {"schema": name.schema, "table": name.table}
