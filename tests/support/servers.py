"""What every throwaway server needs."""

import os
import socket
import time

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def missing(what):
    """Skips on a developer's machine. In CI nothing may be skipped."""
    if os.environ.get("CI"):
        pytest.fail(f"{what}, and tests may not be skipped in CI")
    pytest.skip(what)


def eventually(holds, seconds=60, what="the condition"):
    """Rests for longer after a costly look, which takes the processor from what is being waited for."""
    deadline, asked = time.monotonic() + seconds, time.monotonic()
    while not (result := holds()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(min(0.1 + 8 * (time.monotonic() - asked), 3))
        asked = time.monotonic()
    return result
