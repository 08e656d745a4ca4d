"""Room for a copy of the state, where only the project's owner can read it."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from weirkeep.app.project import Project
from weirkeep.core.errors import InvalidInputError

_PREFIX = "scratch-"
_ABANDONED_SECONDS = 86_400


@contextmanager
def scratch_folder(project: Project) -> Iterator[Path]:
    """It also clears away what a killed backup or restore has left."""
    for left in project.state_folder.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(left)
    try:
        folder = TemporaryDirectory(prefix=_PREFIX, dir=project.state_folder)
    except OSError as error:
        cause = f"Could not write in {project.state_folder}: {error.strerror}."
        raise InvalidInputError(cause, "Check its permissions and the disk's free space.") from None
    with folder:
        yield Path(folder.name)
