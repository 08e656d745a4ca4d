"""Tells what is new since the last poll. Each detector gives its next state, and stores nothing itself."""
