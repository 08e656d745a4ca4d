"""`dagster workspace` and `dagster keys`, for a team that has a Dagster of its own."""

import sys

from weirkeep.cli.options import AsJson, command_group, open_project
from weirkeep.cli.output import print_json, print_table, say, warn
from weirkeep.core.actors import COMMAND_LINE

app = command_group("Run this project in a Dagster that you already have.")


@app.command()
def workspace(as_json: AsJson = False) -> None:
    """Print the entries to add to your workspace.yaml."""
    import yaml

    from weirkeep.app.code_locations import code_locations

    entries = {
        "load_from": [{"python_module": each | {"executable_path": sys.executable}} for each in code_locations()]
    }
    with open_project() as project:
        if as_json:
            print_json({**entries, "environment": {"WEIRKEEP_PROJECT": str(project.root)}})
        else:
            say(f"# Dagster's webserver, daemon and runs need the variable WEIRKEEP_PROJECT: {str(project.root)!r}")
            say(yaml.safe_dump(entries, sort_keys=False).rstrip())
        if not project.settings.dagster.url:
            warn("Set dagster.url in weirkeep.yaml to your webserver. Without it, no table is mapped to your assets.")


@app.command()
def keys(as_json: AsJson = False) -> None:
    """Show the asset that each watched table's checks appear on."""
    from weirkeep.app.asset_keys import SPARED_FIX, key_mapping
    from weirkeep.app.status import list_monitors

    with open_project() as project:
        mapping, monitors = key_mapping(project), list_monitors(project, COMMAND_LINE)
    found = [
        (m, mapping.key(m.ref), asset.source if (asset := mapping.asset_of(m.ref)) else "weirkeep") for m in monitors
    ]
    if as_json:
        print_json([{"connection": m.connection, **m.name._asdict(), "key": k, "source": s} for m, k, s in found])
    elif found:
        rows = [(monitor.connection, str(monitor.name), source, "/".join(key)) for monitor, key, source in found]
        print_table(("Connection", "Table", "Key from", "Asset"), rows)
    else:
        say("No table is enrolled yet.")
    for problem in mapping.problems:
        warn(problem)
    if mapping.spared:
        warn(f"{mapping.why_spared()} {SPARED_FIX}")
