"""Answers that are saved as files."""

import json
from collections.abc import Sequence
from pathlib import Path

from starlette.responses import FileResponse, Response

from weirkeep.app.outputs.shelves import OutputFile
from weirkeep.app.semantic.querying import QueryAnswer
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.csv_export import csv_text


def csv_download(answer: QueryAnswer) -> Response:
    """A file has no place for the warning that it is cut short, so one that would be is refused."""
    if answer.truncated:
        cause = f"The answer has more than {len(answer.rows):,} rows."
        raise InvalidInputError(cause, "Narrow it, give a limit, or raise semantic.most_rows.", field="limit")
    return rows_download(answer.columns, answer.rows)


def rows_download(columns: Sequence[str], rows: Sequence[Sequence[object]], name: str = "answer.csv") -> Response:
    return download(csv_text(columns, rows).encode("utf-8-sig"), name, "text/csv")


def json_download(value: object, name: str) -> Response:
    return download(
        json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace"), name, "application/json"
    )


def file_download(file: OutputFile, path: Path) -> Response:
    """Of no type that a browser would show, whatever it holds."""
    return FileResponse(path, media_type="application/octet-stream", filename=file.name)


def download(content: bytes, name: str, media_type: str) -> Response:
    """`name` is never a user's text."""
    return Response(content, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'})
