"""Follows docs/getting-started.md, command by command."""

import re
import shlex
import subprocess
from pathlib import Path

PAGE = (Path(__file__).parents[1] / "docs/getting-started.md").read_text()


def shows(output, shown):
    """Lines may be wrapped and padded otherwise, and those that are not shown may be anything."""
    parts = [re.escape(" ".join(part.split())) for part in re.split("[…\n]", shown) if part.strip()]
    return re.search(".*?".join(parts), " ".join(output.split()))


def test_the_tutorial_goes_as_it_says(cli, tmp_path):
    functions, statuses = "", []

    def shell(script):
        subprocess.run(["sh", "-ec", functions + script], check=True, cwd=tmp_path)

    for kind, block in re.findall(r"```(\w*)\n(.*?)```", PAGE, re.DOTALL):
        if kind == "yaml":
            (tmp_path / block.partition("\n")[0].removeprefix("# ")).write_text(block)
        elif kind == "sh":
            shell(block)
            functions += "".join(re.findall(r"^\w+\(\) \{.*?; \}\n", block, re.DOTALL | re.MULTILINE))
        else:
            for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                program, *arguments = shlex.split(line)
                if program != "weirkeep":
                    shell(line)
                    continue
                done = cli(*arguments)
                assert shows(done.out + done.err, shown), f"{line}\n{done.out}{done.err}"
                statuses.append((arguments[0], done.status))
    assert [each for each in statuses if each[1]] == [("scan", 1), ("validate", 1)]
