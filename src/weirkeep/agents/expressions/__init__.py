"""The small language of conditions and derived fields. It can compute a value, and nothing else."""

from weirkeep.agents.expressions.literals import with_literals
from weirkeep.agents.expressions.nodes import Expression
from weirkeep.agents.expressions.parser import parse

__all__ = ["Expression", "parse", "with_literals"]
