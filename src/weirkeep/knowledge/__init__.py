"""Entity resolution and the knowledge graph."""
