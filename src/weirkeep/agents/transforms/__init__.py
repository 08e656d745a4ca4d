"""Reshapes lists of records. The records that are given are never changed."""

from weirkeep.agents.transforms.applying import apply_operations
from weirkeep.agents.transforms.operations import Operation

__all__ = ["Operation", "apply_operations"]
