"""The type `file_parser`: a local file, the files that match a pattern, or a download, read as a stream."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

from weirkeep.connectors.bodies import records_in
from weirkeep.connectors.definition.formats import Extraction, Format, implied_extraction
from weirkeep.connectors.errors import CallError, Fault
from weirkeep.connectors.kinds.base import Call, Page, Record
from weirkeep.connectors.kinds.documents import FieldWatch, reading_records, source_of
from weirkeep.connectors.kinds.local_files import is_pattern, local_sources
from weirkeep.connectors.paths import ROOT, steps_of
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.archives import unpacked
from weirkeep.files.json_stream import json_records, jsonl_records
from weirkeep.files.rows import csv_records
from weirkeep.files.source import NoRecordsError, Source, reader_of
from weirkeep.files.table import folded
from weirkeep.files.xml_stream import XmlQuery, xml_records

_PAGE_RECORDS = 500
_MOST_WARNINGS = 10
_MEMBERS: dict[Format, str] = {"csv": "*.csv|*.tsv", "jsonl": "*.jsonl|*.ndjson"}


def pages(call: Call) -> Generator[Page, None, None]:
    extraction = call.endpoint.extraction or implied_extraction(call.endpoint.url_template or call.endpoint.path)
    if extraction is None:
        raise InvalidInputError("The endpoint has no 'extraction'.", "Add one with the file's format as its 'type'.")
    # One more than is wanted tells that there are more, without reading far into the file.
    # Typed columns need the whole page, which shows how their numbers and dates are written.
    size = (
        _PAGE_RECORDS
        if call.limit is None or call.endpoint.output_schema.fields
        else min(_PAGE_RECORDS, call.limit + 1)
    )
    fields, count = FieldWatch(call), 0
    with closing(_records(call, extraction)) as records:
        while batch := list(islice(records, size)):
            count += len(batch)
            if count == 1 and extraction.type in ("json", "jsonl") and not call.is_local:
                # Raises if the one record is a server's error message.
                records_in(batch[0], ROOT, (), False)
            fields.note(batch)
            yield Page(batch)
    fields.finish()


def _records(call: Call, extraction: Extraction) -> Generator[Record, None, None]:
    members = extraction.members or _MEMBERS.get(extraction.type, f"*.{extraction.type}")
    is_several = call.is_local and is_pattern(call.endpoint.path)
    sources = local_sources(call, extraction.encoding) if call.is_local else _download(call, extraction)
    with closing(sources):
        for packed in sources:
            with reading_records():
                for source in unpacked(packed, members):
                    is_named = (is_several or source.name != packed.name) and not extraction.field_names
                    yield from _records_of(call, source, extraction, {"_file": source.name} if is_named else {})


def _records_of(call: Call, source: Source, extraction: Extraction, origin: Record) -> Iterator[Record]:
    try:
        records = _parsed(call, source, extraction)
        for found in _as_declared(call, records) if extraction.type in ("csv", "xlsx") else records:
            record = found if isinstance(found, dict) else {"value": found}
            yield record | origin if origin else record
    except NoRecordsError:
        if not extraction.allow_empty:
            raise


def _as_declared(call: Call, rows: Iterator[Record]) -> Iterator[Record]:
    """A header that differs from a declared field only in case or spacing is that field, as it is for `columns`."""
    if (first := next(rows, None)) is None:
        return rows
    endpoint = call.endpoint
    declared = list(endpoint.response_mapping.fields.values()) or [each.name for each in endpoint.output_schema.fields]
    missing = {folded(name): name for name in declared if name not in first}
    names = {
        header: missing.pop(folded(header)) for header in first if header not in declared and folded(header) in missing
    }
    rows = chain([first], rows)
    return ({names.get(header, header): cell for header, cell in row.items()} for row in rows) if names else rows


def _parsed(call: Call, source: Source, extraction: Extraction) -> Iterator[Any]:
    def warn(remark: str) -> None:
        if len(call.warnings) < _MOST_WARNINGS:
            call.warn(remark)

    def tell(remark: str) -> None:
        warn(f"{remark} With 'header: true' the first row is the header, and every other is kept.")

    wanted = [(column.field, column.header) for column in extraction.columns]
    path = extraction.results_path or call.endpoint.records_path or ""
    match extraction.type:
        case "csv":
            return csv_records(source, wanted, separator=extraction.separator, header=extraction.header, tell=tell)
        case "json":
            return json_records(source, [step for step in steps_of(path) if step is not None])
        case "jsonl":
            return jsonl_records(source)
        case "xml":
            return xml_records(source, XmlQuery.of(path, extraction.fields, extraction.namespaces, extraction.lists))
        case "xlsx":
            from weirkeep.files.workbook import xlsx_records

            return xlsx_records(
                source, wanted, sheet=extraction.sheet, header=extraction.header, tell=tell, tell_choice=warn
            )
        case "pdf":
            from weirkeep.files.pdf import pdf_records

            return pdf_records(source)
    raise InvalidInputError(f"A file_parser cannot read {extraction.type}.", "Change the extraction's 'type'.")


def _download(call: Call, extraction: Extraction) -> Generator[Source, None, None]:
    with call.http.stream(call.request()) as response:
        if response.status == 206:
            raise CallError(Fault.BAD_CONTENT, "It sent only a part of the file.", "Remove any Range header.")
        if response.status not in call.endpoint.empty_statuses:
            yield source_of(response, extraction.encoding, reader_of(response.chunks()))
