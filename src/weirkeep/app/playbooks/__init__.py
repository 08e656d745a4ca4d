"""Use cases of playbooks and their executions."""
