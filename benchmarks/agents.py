"""From saving an agent to its answer, through a server that has many: `python -m benchmarks.agents`."""

import json
import statistics
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.measuring import WEIRKEEP
from tests.support.agents import Office, profile
from tests.support.api_server import ApiServer
from tests.support.playbooks import furnish
from tests.support.served import Served
from tests.support.servers import free_port

AGENTS, ROUNDS = 200, 10
ECHO = "{{name: say, action: call_connector, connector: shop, endpoint: echo, text: word{}}}"


def main() -> None:
    with TemporaryDirectory() as folder, ApiServer() as source, ExitStack() as stack:
        office = Office(**vars(furnish(Path(folder), source)))
        stack.enter_context(office.project)
        for number in range(AGENTS):
            office.agent(f"user{number % 20}", profile(handle=f"clerk-{number}"))
        command = [WEIRKEEP, "serve", "--port", str(free_port()), "--json"]
        server = stack.enter_context(
            subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        )
        stack.callback(server.terminate)
        assert server.stdout
        api = Served(office.project, json.loads(server.stdout.readline())["console"], stack).api("editor")
        times, spent, process = [], [], psutil.Process(server.pid)
        for number in range(ROUNDS + 1):
            before = sum(process.cpu_times()[:2])
            body, started = {"yaml": profile(ECHO.format(number))}, time.perf_counter()
            saved = (
                api.put("/agents/clerk", json=body | {"based_on": number}) if number else api.post("/agents", json=body)
            )
            saved.raise_for_status()
            api.post("/chat", json={"message": "@clerk go"}).raise_for_status()
            times.append(time.perf_counter() - started)
            spent.append(sum(process.cpu_times()[:2]) - before)
            assert source.requests[-1].query["text"] == f"word{number}"
    later = f"{statistics.median(times[1:]):.2f} s, at most {max(times[1:]):.2f} s"
    print(f"Saved and answered, among {AGENTS} agents: {later}; {times[0]:.2f} s for a new server's first")
    print(f"The server's processor time: {statistics.median(spent[1:]):.2f} s; {spent[0]:.2f} s for the first")


if __name__ == "__main__":
    main()
