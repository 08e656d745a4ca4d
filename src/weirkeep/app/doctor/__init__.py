"""Looks at whether a project is fit to run, and says what to fix. It changes no setting and no warehouse."""
