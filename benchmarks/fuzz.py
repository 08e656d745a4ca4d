"""Fuzzes the parsers: `python -m benchmarks.fuzz [--seconds N] [--seed N] [NAME...]`. A fault exits with 1."""

import argparse
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from random import Random

from tests.fuzz.mutating import stretched
from tests.fuzz.targets import TARGETS, furnished, inputs_of, is_taken
from tests.support.api_server import ApiServer
from tests.support.chatting import Desk

SLOW_SECONDS = 2


class TooSlow(BaseException):
    """Not an `Exception`, which a parser might take for a fault of its input."""


def interrupt(*_: object) -> None:
    raise TooSlow


def attempts(name: str, seed: int, seconds: float) -> Iterator[str | bytes]:
    """A third of the time goes to input that is stretched."""
    target, dice, changed, start = TARGETS[name], Random(f"{name} {seed}"), inputs_of(name, seed), time.process_time()
    while (spent := time.process_time() - start) < seconds:
        stretches = spent > seconds * 2 / 3 and isinstance(target.seeds[0], str)
        yield stretched(dice, target.seeds, target.length) if stretches else next(changed)


def fuzz(name: str, desk: Desk, seed: int, seconds: float) -> int:
    tried, taken, faults = 0, 0, {}
    for given in attempts(name, seed, seconds):
        tried += 1
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, SLOW_SECONDS)
            taken += is_taken(TARGETS[name], desk, given)
        except (Exception, TooSlow) as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = next((frame for frame in reversed(frames) if "/weirkeep/" in frame.filename), frames[-1])
            place = f"{type(error).__name__} at {last.filename.rpartition('/weirkeep/')[2]}:{last.lineno}"
            faults[place] = min(faults.get(place, (given, error)), (given, error), key=lambda each: len(each[0]))
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    print(f"{name}: {tried:,} inputs, {taken:,} taken, {len(faults)} faults", flush=True)
    for place, (given, error) in faults.items():
        (kept := Path(tempfile.mkdtemp(prefix="fuzz-"), "input")).write_text(repr(given))
        print(f"  {place}: {error!s:.100}\n    {given!r:.200}\n    {kept}")
    return len(faults)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=10, help="Of processor time, for each parser.")
    parser.add_argument("--seed", type=int, default=2)
    asked = parser.parse_args()
    signal.signal(signal.SIGVTALRM, interrupt)
    with tempfile.TemporaryDirectory() as root, ApiServer() as api:
        desk = furnished(Path(root), api)
        with desk.project:
            sys.exit(any([fuzz(name, desk, asked.seed, asked.seconds) for name in asked.names or TARGETS]))  # noqa: C419


if __name__ == "__main__":
    main()
