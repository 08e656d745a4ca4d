"""Turns results into tables and files. Whose they are, and who may see them, is not decided here."""
