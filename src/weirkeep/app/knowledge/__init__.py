"""Use cases of entities and the knowledge graph."""
