"""Removes what has had its time. `decisions.py` says what becomes of each table."""
