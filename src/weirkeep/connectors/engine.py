"""Runs one call of any type: takes its pages, maps them, stops at the limit, and notes what it saw."""

from collections.abc import Callable, Generator
from contextlib import closing
from difflib import SequenceMatcher
from typing import Any

from weirkeep.connectors.auth import Signer
from weirkeep.connectors.errors import CallError, Fault, fault_of
from weirkeep.connectors.kinds.base import Call, Record, pages_of
from weirkeep.connectors.mapping import Mapper
from weirkeep.connectors.observation import Observation, shape_of
from weirkeep.core.errors import ForbiddenError, WeirkeepError
from weirkeep.core.wording import counted, listed, one_line
from weirkeep.store.interruptions import raise_interruption

_SHAPE_SAMPLE = 200
_MOST_QUOTED = 300
_MOST_NAMED = 8
_FIXES = {
    Fault.UNREACHABLE: "Check its address and timeout_seconds, or try again later.",
    Fault.TOO_LARGE: "Ask for less, or raise network.max_response_mb or network.max_download_mb.",
}


def results_of(call: Call, seen: Observation, signer: Signer) -> Generator[list[Record], None, None]:
    mapper = Mapper(call.endpoint, by_people=call.connector.type in ("file_parser", "web_scraper"))
    sample, redact = list[Record](), signer.redact
    try:
        with closing(pages_of(call)) as pages:
            for page in pages:
                records = page.records if call.limit is None else page.records[: call.limit - seen.count]
                sample += page.records[: _SHAPE_SAMPLE - len(sample)]
                mapper.look_ahead(page.records)
                if results := mapper.apply(records):
                    seen.count += len(results)
                    if signer.shows_in(results):
                        call.warn("The source repeats the credential in its records. It was replaced by ***.")
                        results = _scrubbed(results, signer)
                    yield results
                if len(records) < len(page.records) or (page.more and seen.count == call.limit):
                    call.has_more = True
                    break
    except WeirkeepError as error:
        if seen.status and seen.status < 300 and call.connector.writes(call.endpoint):
            error.fix = "The request itself was accepted. See whether it took effect before you repeat it."
        raise explained(error, seen, redact) from None
    finally:
        seen.shape, seen.has_more = _redacted(shape_of(sample), redact), call.has_more
        # Of the sample as well, so that a limit of one record does not make an optional field seem gone.
        seen.absent_fields = mapper.absent_from(sample)
        seen.body_shape = _redacted(call.body_shape, redact)
    if seen.absent_fields:
        call.warn(f"No record has {listed(list(seen.absent_fields.values()))}, so the results have null there.")
        if unmapped := _unmapped(call, seen):
            call.warn(f"The source also has {listed(unmapped, _MOST_NAMED)}.")


def _unmapped(call: Call, seen: Observation) -> list[str]:
    """Where an absent field may really be, the likeliest first."""
    taken, absent = call.endpoint.response_mapping.fields.values(), seen.absent_fields.values()
    paths = [path for path, types in seen.shape.items() if path not in taken and not {"object", "array"} & {*types}]
    likeness = {path: max(SequenceMatcher(None, path, each).ratio() for each in absent) for path in paths}
    return sorted(paths, key=lambda path: -likeness[path]) if taken else []


def explained(error: WeirkeepError, seen: Observation, redact: Callable[[str], str] = str) -> WeirkeepError:
    """Notes the failure, and gives the error for the caller: with its subject, and without any secret."""
    raise_interruption(error)
    seen.fault, seen.error = fault_of(error), redact(error.cause)[:1000]
    when = f" after {counted(seen.count, 'record')}" if seen.count else ""
    cause = f"{seen.connector}.{seen.endpoint} failed{when}. {redact(error.cause)}"
    if said := one_line(redact(error.said)) if isinstance(error, CallError) else "":
        cause += f' It sent: "{said[:_MOST_QUOTED]}{"…" * (len(said) > _MOST_QUOTED)}".'
    if seen.fault in (Fault.FORBIDDEN, Fault.REFUSED_ADDRESS):
        return ForbiddenError(cause, redact(error.fix))
    fix = error.fix or _FIXES.get(seen.fault, "")
    return CallError(seen.fault, cause, redact(fix))


def _redacted(shape: dict[str, list[str]], redact: Callable[[str], str]) -> dict[str, list[str]]:
    return {redact(path): types for path, types in shape.items()}


def _scrubbed(value: Any, signer: Signer) -> Any:
    if isinstance(value, dict):
        return {_scrubbed(key, signer): _scrubbed(inner, signer) for key, inner in value.items()}
    if isinstance(value, list):
        return [_scrubbed(item, signer) for item in value]
    return signer.redact(str(value)) if signer.shows_in(value) else value
