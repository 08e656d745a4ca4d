"""Playbooks and what their steps do. Nothing here knows a project: `app` supplies the surroundings."""
