"""Moves, backs up and restores a project, and looks after its secret key."""
