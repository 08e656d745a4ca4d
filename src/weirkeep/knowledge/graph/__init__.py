"""The stored graph: mentions, the entities that decisions make of them, and relationships."""
