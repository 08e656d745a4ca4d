"""Runs the cases under caps on memory and processor time, and prints how each ended."""

import json
import os
import resource
import sys
import time
import traceback
from pathlib import Path
from unittest.mock import patch

import psutil
from argon2 import PasswordHasher

from tests.limits import of_files, of_playbooks, of_servers, of_sql  # noqa: F401
from tests.limits.table import CASES, LIMITS
from tests.support.api_server import ApiServer
from tests.support.chatting import Desk
from tests.support.playbooks import furnish
from weirkeep.core import limits
from weirkeep.core.errors import WeirkeepError

MORE_MEMORY, SECONDS = 1_000_000_000, 20


def cap(kind, most):
    resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def outcome(desk, case, value):
    cap(resource.RLIMIT_AS, psutil.Process().memory_info().vms + MORE_MEMORY)
    cap(resource.RLIMIT_CPU, int(started := time.process_time()) + SECONDS)
    try:
        with patch.object(limits, case.limit, value):
            ending = {"refusal": str(case.attempt(desk, value + 1))[:2000]}
    except WeirkeepError as error:
        ending = {"refusal": str(error)}
    except Exception:
        ending = {"crash": traceback.format_exc(-5)}
    return ending | {"value": value, "seconds": round(time.process_time() - started, 2)}


def main(folder, *real):
    """With names of cases it runs only those, at their real values."""
    os.environ["WEIRKEEP_PROJECT"] = folder
    with ApiServer() as api, patch("weirkeep.runtime.access.passwords._HASHER", PasswordHasher(1, 8, 1)):
        desk = Desk(**vars(furnish(Path(folder), api)))
        for name in real or CASES:
            case = CASES[name]
            value = case.lowered if case.lowered and not real else LIMITS[case.limit]
            sys.stdout.write(json.dumps([name, outcome(desk, case, value)]) + "\n")
            sys.stdout.flush()
        of_servers.closing.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
