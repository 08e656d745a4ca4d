"""The first sign-in link is a credential, so it goes to a terminal and nowhere else."""

import sys
from contextlib import nullcontext
from threading import Event

import pytest

from tests.support.servers import free_port


@pytest.mark.parametrize(
    ("options", "terminals"),
    [
        ((), ()),
        ((), ("stdout",)),
        ((), ("stderr",)),
        (("--json",), ()),
        (("--json",), ("stderr",)),
        (("--json",), ("stdout",)),
    ],
)
def test_only_a_terminal_is_shown_it(cli, monkeypatch, options, terminals):
    (stopped := Event()).set()
    monkeypatch.setattr("weirkeep.app.supervisor.stop_requests", lambda: nullcontext(stopped))
    # It tunes the collector for a server, which would last for the other tests.
    for name in ("freeze", "set_threshold"):
        monkeypatch.setattr(f"gc.{name}", lambda *_: None)
    monkeypatch.setattr("weirkeep.web.warming.warm_up", lambda _: None)
    for name in terminals:
        monkeypatch.setattr(getattr(sys, name), "isatty", lambda: True)
    done = cli("serve", "--port", free_port(), *options)
    printed, told = {"stdout": done.out, "stderr": done.err}, "stderr" if options else "stdout"
    shown = {name for name, text in printed.items() if "/sign-in/link#" in text}
    assert shown == set(terminals) & {"stdout", told}
    assert ("weirkeep user add" in printed[told]) == (told not in terminals)
