"""Which embedding model a project uses."""

import os

from weirkeep.app.project import Project
from weirkeep.core.semantic_settings import EmbeddingSettings

SWITCH = "WEIRKEEP_EMBEDDINGS"


def embedding_settings(project: Project) -> EmbeddingSettings:
    settings = project.settings.semantic.embeddings
    switch = project.environ.get(SWITCH) or os.environ.get(SWITCH, "")
    return settings.model_copy(update={"enabled": False}) if switch.lower() in ("off", "false", "no", "0") else settings
