"""Ready-made definitions for public services, one YAML file each."""

from pathlib import Path

from weirkeep.files.templates import Templates

TEMPLATES = Templates(Path(__file__).parent)
template_names, template_text = TEMPLATES.names, TEMPLATES.text
