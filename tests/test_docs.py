"""The manual covers what exists, and its examples load."""

import re
import shlex
from itertools import pairwise, takewhile
from pathlib import Path

import typer
from markdown_it import MarkdownIt

from platform_defs.definitions import build_definitions
from resources.project import ProjectResource
from weirkeep.agents.playbooks.written import Playbook
from weirkeep.agents.profiles.profile import WrittenProfile
from weirkeep.cli.main import app
from weirkeep.connectors.definition.connector import Connector
from weirkeep.core.settings import Settings
from weirkeep.files.settings_file import load_settings
from weirkeep.files.yaml_file import parse_document
from weirkeep.semantic.entries.file import EntryFile

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}

TOKENS = {page: MarkdownIt().enable("table").parse(text) for page, text in PAGES.items()}
BLOCKS = [(page, each.info, each.content) for page in PAGES for each in TOKENS[page] if each.type == "fence"]


def commands(group, path=()):
    for name, command in group.commands.items():
        yield from commands(command, (*path, name)) if hasattr(command, "commands") else [((*path, name), command)]


def test_every_command_and_option_is_in_the_reference():
    lines = PAGES[ROOT / "docs/commands.md"].splitlines()
    undocumented = []
    for path, command in commands(typer.main.get_command(app)):
        row = next((line for line in lines if re.match(rf"\| `{' '.join(path)}[ `]", line)), "")
        options = [name for each in command.params for name in each.opts if name.startswith("--") and name != "--json"]
        undocumented += [(path, name) for name in (path[-1], *options) if name not in row]
    assert undocumented == []


def keys_of(schema):
    return {key for model in [schema, *schema["$defs"].values()] for key in model.get("properties", ())}


def test_every_setting_is_documented():
    manual = "".join(PAGES.values())
    assert {key for key in keys_of(Settings.model_json_schema()) if not re.search(rf"\b{key}[`:.]", manual)} == set()


def test_every_asset_sensor_and_schedule_is_documented(tmp_path):
    repository = build_definitions(ProjectResource(folder=str(tmp_path))).get_repository_def()
    names = [each.name for each in (*repository.sensor_defs, *repository.schedule_defs)]
    names += [key.to_user_string() for key in repository.asset_graph.get_all_asset_keys()]
    assert [name for name in names if f"| `{name}` |" not in PAGES[ROOT / "docs/dagster.md"]] == []


YAML = [(page, text, re.match(r"# ([a-z]+/\S+)\n", text)) for page, kind, text in BLOCKS if kind == "yaml"]


def test_examples_of_settings_load(tmp_path):
    for page, example, other_file in YAML:
        if not other_file:
            (tmp_path / "weirkeep.yaml").write_text(example)
            assert load_settings(tmp_path, {}) != Settings(), page.name


def test_examples_of_definitions_load():
    """Their features' tests also run them, with the servers and tables that they need."""
    models = {"agents": WrittenProfile, "connectors": Connector, "playbooks": Playbook, "semantic": EntryFile}
    for page, example, other_file in YAML:
        if other_file:
            model = models[other_file[1].partition("/")[0]]
            assert parse_document(example, page.name, model).validate(model).model_fields_set


def arguments_in(block):
    """Of each `weirkeep` that starts a command, with or without a prompt."""
    start = r"(?:^(?:\$ )?|\$\(|&& |\| |exec weirkeep )weirkeep (?=\S)"
    for line in block.replace("\\\n", " ").splitlines():
        for found in re.finditer(start, line):
            words = shlex.shlex(line[found.end() :], posix=True, punctuation_chars=True)
            words.whitespace_split = True
            yield list(takewhile(lambda word: word not in ("&&", "|", ")", ">", "<", ";"), words))


def parse(command, arguments):
    if hasattr(command, "commands"):
        return parse(command.commands[arguments[0]], arguments[1:])
    return command.make_context(command.name, arguments)


def test_every_command_in_an_example_parses():
    root, refused = typer.main.get_command(app), []
    found = [(page.name, each) for page, kind, text in BLOCKS if kind != "yaml" for each in arguments_in(text)]
    for page, arguments in found:
        try:
            parse(root, [*arguments])
        except (KeyError, IndexError, typer.TyperException) as error:
            refused.append((page, arguments, repr(error)))
    assert (refused, len(found) > 80) == ([], True)


def test_every_command_in_the_prose_exists_with_its_options():
    """It may leave arguments out."""
    root, unknown = typer.main.get_command(app), []
    for page in PAGES:
        for code in (each.content for each in inline(page, "code_inline") if each.content.startswith("weirkeep ")):
            command, words = root, code.split()[1:]
            while words and words[0] in getattr(command, "commands", ()):
                command = command.commands[words.pop(0)]
            options = {"--help", "…", *(name for each in command.params for name in (*each.opts, *each.secondary_opts))}
            must_be_known = words if hasattr(command, "commands") else [w for w in words if w.startswith("--")]
            unknown += [(page.name, code) for word in must_be_known if word not in options]
    assert unknown == []


def test_help_cuts_no_command_short(cli):
    assert "watched ones that are gone." in " ".join(cli("--help").out.split())


def inline(page, *kinds):
    return [each for token in TOKENS[page] for each in token.children or () if each.type in kinds]


def links_of(page):
    targets = (each.attrs.get("href") or each.attrs["src"] for each in inline(page, "link_open", "image"))
    parts = (target.partition("#") for target in targets if not target.startswith("http"))
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def anchors_of(page):
    """As GitHub makes them."""
    titles = [title.content for tag, title in pairwise(TOKENS[page]) if tag.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere():
    links = [(page.name, *link) for page in PAGES for link in links_of(page)]
    assert [(page, to.name) for page, to, _ in links if not to.exists()] == []
    assert [(page, to.name, anchor) for page, to, anchor in links if anchor and anchor not in anchors_of(to)] == []


def test_the_readmes_table_has_every_page():
    table = "".join(line for line in PAGES[ROOT / "README.md"].splitlines() if line.startswith("| "))
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in table] == []
