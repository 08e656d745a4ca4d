"""Every name that users may rely on. `make interface` adds today's to `interface.txt`, and never takes one out."""

import re
import tempfile
import tomllib
from pathlib import Path

import typer
import yaml

from platform_defs.definitions import build_definitions
from resources.project import ProjectResource
from tests.support.frozen import desk_at, thaw
from weirkeep.app.semantic.tools import semantic_tools
from weirkeep.cli.main import app
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.settings import Settings
from weirkeep.runtime.roles import ActionLevel
from weirkeep.runtime.tools import ToolRegistry
from weirkeep.web import api, console, events, metrics

PROMISED = Path(__file__).with_name("interface.txt")
_ROOT = Path(__file__).parents[2]


def commands(command, path="weirkeep"):
    yield f"command {path}"
    flags = (name for each in command.params for name in (*each.opts, *each.secondary_opts) if name.startswith("-"))
    yield from (f"flag {path} {name}" for name in flags)
    for name, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{path} {name}")


def routes():
    """Of the console, the pages that can be linked to. Its forms change with them."""
    for kind, routers in (("route", (*api.ROUTERS, events.router, metrics.router)), ("page", console.ROUTERS)):
        for route in (route for router in routers for route in router.routes):
            methods = getattr(route, "methods", None) or {"WEBSOCKET"}
            yield from (f"{kind} {method} {route.path}" for method in methods if kind == "route" or method == "GET")


def keys(schema, definitions, path, above=()):
    if (name := schema.get("$ref", "").rpartition("/")[2]) and name not in above:
        yield from keys(definitions[name], definitions, path, (*above, name))
    for key, below in schema.get("properties", {}).items():
        yield f"{path}{key}"
        yield from keys(below, definitions, f"{path}{key}.", above)
    for below in (
        *schema.get("anyOf", ()),
        *schema.get("oneOf", ()),
        *map(schema.get, ("items", "additionalProperties")),
    ):
        yield from keys(below, definitions, path, above) if isinstance(below, dict) else ()


def settings():
    schema = Settings.model_json_schema()
    yield from keys(schema, schema["$defs"], "setting ")
    source = "".join(path.read_text() for path in (_ROOT / "src").rglob("*.py"))
    yield from (f"variable {name}" for name in re.findall(r"[\"'](WEIRKEEP_[A-Z_]*[A-Z])[\"']", source))


def mcp_tools(project):
    for tool in ToolRegistry(semantic_tools(project, COMMAND_LINE)).available(ActionLevel.READ_ONLY):
        yield f"mcp {tool.name}"
        yield from (f"mcp {tool.name} {name}" for name in tool.takes.model_fields)


def python_names(folder):
    """No library is public, but launchers and workspace files name these modules, and Dagster's users these objects."""
    scripts = tomllib.loads((_ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    yield from (f"python {target}" for target in scripts.values())
    for location in yaml.safe_load((_ROOT / "workspace.yaml").read_text())["load_from"]:
        yield "python {module_name} as {location_name}".format(**location["python_module"])
    definitions = build_definitions(ProjectResource(folder=str(folder)))
    for kind in ("jobs", "sensors", "schedules"):
        yield from (f"dagster {kind[:-1]} {each.name}" for each in getattr(definitions, kind))
    yield from (f"dagster asset {key.to_user_string()}" for each in definitions.assets for key in each.keys)


def interface(folder):
    with desk_at(thaw(folder)).project as project:
        found = (commands(typer.main.get_command(app)), routes(), settings(), mcp_tools(project), python_names(folder))
        return {name for names in found for name in names}


def promised():
    return set(PROMISED.read_text().splitlines()) if PROMISED.exists() else set()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        names = promised() | interface(Path(scratch))
    PROMISED.write_text("".join(f"{name}\n" for name in sorted(names)))
