"""Copies of the graph outside the state: Neo4j, GraphML and CSV."""
