"""A parsed expression."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from weirkeep.agents.expressions.operators import is_true
from weirkeep.agents.expressions.tokens import ExpressionError
from weirkeep.agents.references import Reference
from weirkeep.core.wording import one_line

Scope = Mapping[str, Any]
# Closures, since a derived field is worked out for every record.
Node = Callable[[Scope], Any]


@dataclass(frozen=True)
class Expression:
    source: str
    root: Node
    # Those in braces, and those without.
    braced: Sequence[Reference]
    bare: Sequence[Reference]

    @property
    def references(self) -> list[Reference]:
        return [*self.braced, *self.bare]

    @property
    def names(self) -> frozenset[str]:
        return frozenset(reference.name for reference in self.references)

    def evaluate(self, scope: Scope) -> Any:
        """A bare name that the scope lacks is null."""
        try:
            return self.root(scope)
        except (TypeError, ValueError, ArithmeticError) as error:
            reason = "a number is too large" if isinstance(error, ArithmeticError) else str(error)
            raise ExpressionError(f"'{one_line(self.source, 100)}' could not be worked out: {reason}.") from None

    def holds(self, scope: Scope) -> bool:
        return is_true(self.evaluate(scope))
