"""Runs many small queries as a few statements, so that a bad one fails alone."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import ceil

from sqlglot import exp

from weirkeep.core.batching import batched
from weirkeep.core.errors import WeirkeepError
from weirkeep.warehouse import trees
from weirkeep.warehouse.base import Row, Warehouse
from weirkeep.warehouse.errors import QueryError, QueryTimeoutError, UnreachableError

FEWEST_QUERIES = 10
# A statement should end far inside its time limit, which all of its queries share.
MOST_ROWS = 5_000_000

Answer = list[Row] | WeirkeepError


@dataclass(frozen=True)
class Query:
    """`selects` get the query's number, and must give it as their first column. All must have the same columns."""

    selects: Callable[[trees.Tree], Sequence[exp.Select]]
    rows_read: int = 0
    # For one that is likely to fail, so that it does not make its batch run twice.
    alone: bool = False


def run_queries(
    warehouse: Warehouse, queries: Sequence[Query], on_progress: Callable[[int], None] = lambda _: None
) -> list[Answer]:
    """Each query's rows without their first column, or its error, in the order given."""
    answers: list[Answer] = [[] for _ in queries]

    def run(batch: list[int]) -> None:
        _run_batch(warehouse, queries, batch, answers)
        on_progress(len(batch))

    workers = ThreadPoolExecutor(warehouse.workers)
    try:
        list(workers.map(run, _batches(queries, warehouse)))
    finally:
        workers.shutdown(wait=False, cancel_futures=True)
    return answers


def _batches(queries: Sequence[Query], warehouse: Warehouse) -> Iterator[list[int]]:
    size = min(warehouse.most_queries, max(FEWEST_QUERIES, ceil(len(queries) / warehouse.workers)))
    batch: list[int] = []
    rows = 0
    for position, query in enumerate(queries):
        if query.alone or query.rows_read >= MOST_ROWS:
            yield [position]
            continue
        if len(batch) == size or rows + query.rows_read > MOST_ROWS:
            yield batch
            batch, rows = [], 0
        batch.append(position)
        rows += query.rows_read
    if batch:
        yield batch


def _run_batch(warehouse: Warehouse, queries: Sequence[Query], batch: list[int], answers: list[Answer]) -> None:
    try:
        selects = [select for position in batch for select in queries[position].selects(trees.number(position))]
        rows = warehouse.rows(" UNION ALL ".join(warehouse.sql(select) for select in selects))
    except (QueryError, UnreachableError) as error:
        if len(batch) == 1:
            answers[batch[0]] = error
            return
        # Halving finds a quick failure in a few statements, but would sit through a slow one at every step.
        size = 1 if isinstance(error, QueryTimeoutError) else ceil(len(batch) / 2)
        for part in batched(batch, size):
            _run_batch(warehouse, queries, part, answers)
        return
    grouped: dict[int, list[Row]] = {position: [] for position in batch}
    for row in rows:
        grouped[int(row[0])].append(row[1:])
    for position, own in grouped.items():
        answers[position] = own
