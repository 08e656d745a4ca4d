"""Conversations with agents: who is meant, what they are asked, and their answers."""
