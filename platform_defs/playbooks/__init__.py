"""The `playbooks` code location: a job for each of the project's playbooks, and what starts it."""
