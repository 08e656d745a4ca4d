"""A server that is one foreground process."""

import subprocess
from contextlib import contextmanager

from tests.support.servers import eventually


@contextmanager
def serving(command, log, is_ready, seconds=240, **options):
    with log.open("w") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=subprocess.STDOUT, **options)

    def started():
        assert process.poll() is None, log.read_text()[-3000:]
        return is_ready()

    try:
        eventually(started, seconds, f"{command[0]} to start")
        yield
    finally:
        process.kill()
        process.wait()
