"""Finds entities and relationships in records and in text. Nothing here is stored."""
