"""How much SQL is read, and the room that sqlglot gets to read it."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from sqlglot import Dialect, Parser

from weirkeep.catalog.lineage.sql.records import NotUnderstoodError
from weirkeep.core import limits

# PostgreSQL and DuckDB print a pair of parentheses for every operator, and sqlglot takes some 25 frames for each.
_FRAMES = 1000 + 40 * limits.LINEAGE_BRACKETS
_SPARE_REREADS, _REREADS_A_TOKEN = 50_000, 20
_one_at_a_time = threading.RLock()


@contextmanager
def room_to_parse() -> Iterator[None]:
    """Deepens the stack and mutes sqlglot, whose warnings come back as problems. Both are settings of the process."""
    logger = logging.getLogger("sqlglot")
    with _one_at_a_time:
        frames, muted = sys.getrecursionlimit(), logger.disabled
        sys.setrecursionlimit(max(frames, _FRAMES))
        logger.disabled = True
        try:
            yield
        finally:
            sys.setrecursionlimit(frames)
            logger.disabled = muted


def bounded_parser(dialect: Dialect, tokens: int) -> Parser:
    """sqlglot backtracks exponentially on some nestings, so it may go back over the tokens only so often."""
    if not str(sys.modules[Parser.__module__].__file__).endswith(".py"):
        # The compiled build of sqlglot cannot be subclassed. Its own limit stops most such statements.
        return dialect.parser(max_nodes=_SPARE_REREADS + _REREADS_A_TOKEN * tokens)
    parser = _with_budget(dialect.parser_class)(dialect=dialect)
    parser.rereads_left = _SPARE_REREADS + _REREADS_A_TOKEN * tokens
    return parser


class _Budgeted(Parser):
    rereads_left = 0

    def _retreat(self, index: int) -> None:
        if index != self._index:
            self.rereads_left -= abs(self._index - index)
            if self.rereads_left < 0:
                raise NotUnderstoodError("The statement is nested in a way that takes too long to parse.")
            super()._retreat(index)


@cache
def _with_budget(parser: type[Parser]) -> type[_Budgeted]:
    return type(parser.__name__, (_Budgeted, parser), {})
