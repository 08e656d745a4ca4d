"""Carries Dagster's own storage out of either engine and into either, for a backup, a restore and a move.

In between it is a dump: one SQLite file with Dagster's tables as PostgreSQL has them, all events in one.
"""
