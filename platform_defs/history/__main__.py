"""`python -m platform_defs.history dump|load FILE`. How it went is written to FILE.json."""

import os
import sys
from pathlib import Path

import sqlalchemy as sa

from weirkeep.app.dagster_home import STORAGE_URL
from weirkeep.app.keeping.dagster_history import Outcome
from weirkeep.core.background import end_with_parent
from weirkeep.core.errors import WeirkeepError


def carry(verb: str, file: Path, place: Path | str) -> Outcome:
    # Dagster takes seconds to import, in which the parent may end.
    from platform_defs.history.dumping import dump
    from platform_defs.history.loading import load

    try:
        return Outcome(history={"dump": dump, "load": load}[verb](place, file))
    except WeirkeepError as error:
        return Outcome(kind=type(error).__name__, cause=error.cause)
    except (sa.exc.DBAPIError, OSError) as error:
        # The other lines quote the row.
        reason = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        return Outcome(cause=f"Dagster's storage could not be used: {reason}.")


if __name__ == "__main__":
    # Left behind by a restore that was killed, it would write over the next one's work.
    end_with_parent()
    outcome = carry(sys.argv[1], Path(sys.argv[2]), os.environ.get(STORAGE_URL) or Path(os.environ["DAGSTER_HOME"]))
    Path(f"{sys.argv[2]}.json").write_text(outcome.model_dump_json())
