"""Agents: who may use which, how they are edited, and what running as one means."""
