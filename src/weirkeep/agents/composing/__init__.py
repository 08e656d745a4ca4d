"""Forms for an agent, and their effect on its YAML: text in, text out. Nothing here knows a project or a page."""
