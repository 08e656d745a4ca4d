"""Each parser that Weirkeep has of its own, with sound input to start from."""

import gzip
import io
import json
import lzma
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from random import Random

from tests.connectors.formats.test_import import OPENAPI, SWAGGER
from tests.fuzz import samples
from tests.fuzz.mutating import mutated
from tests.semantic.importing.test_dbt import CURRENT, LEGACY
from tests.semantic.importing.test_ossie import MODEL
from tests.support import restaurant
from tests.support.agents import profile
from tests.support.chatting import BY_BUYER, TAKES, Desk
from tests.support.documents import archive, pdf, workbook
from tests.support.playbooks import furnish
from tests.support.warehouses import sqlite_lab
from tests.support.watching import START, Watcher
from weirkeep.agents.assembly import wishes
from weirkeep.agents.assembly.hiding import without_credentials
from weirkeep.agents.composing import editing
from weirkeep.agents.expressions import parse, with_literals
from weirkeep.agents.outputs.blocks import Prose
from weirkeep.agents.outputs.formats import plain_text
from weirkeep.agents.outputs.html import html_of
from weirkeep.agents.outputs.names import file_name, library_folder
from weirkeep.agents.outputs.org import org_of
from weirkeep.agents.playbooks.expanding import expanded
from weirkeep.agents.playbooks.inputs import Input
from weirkeep.app.agents.checking import check_draft
from weirkeep.app.chat.taking import take_inputs
from weirkeep.app.journal.questions import read_question
from weirkeep.app.journal.spans import span_in
from weirkeep.app.playbooks.listing import check_text
from weirkeep.app.semantic.asking import ask
from weirkeep.app.semantic.layer import open_layer
from weirkeep.catalog.lineage.sources.manifest import read_manifest
from weirkeep.catalog.lineage.sql.script import parse_lineage
from weirkeep.connectors import paths
from weirkeep.connectors.definition.endpoint import Endpoint
from weirkeep.connectors.definition.reading import parse_connector
from weirkeep.connectors.mapping import Mapper
from weirkeep.connectors.openapi.draft import draft_from_openapi
from weirkeep.core import limits
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.settings import Settings
from weirkeep.core.typed import parse_minutes
from weirkeep.files.archives import unpacked
from weirkeep.files.cells import Column
from weirkeep.files.feed import read_feed
from weirkeep.files.html_page import paragraphs_of, read_page
from weirkeep.files.html_table import read_html_table
from weirkeep.files.json_stream import json_records, jsonl_records
from weirkeep.files.numbers import parse_numbers
from weirkeep.files.pdf import pdf_records
from weirkeep.files.rows import csv_records
from weirkeep.files.series import read_series
from weirkeep.files.source import Source
from weirkeep.files.times import parse_times
from weirkeep.files.workbook import xlsx_records
from weirkeep.files.xml_stream import XmlQuery, xml_records
from weirkeep.files.yaml_file import parse_document
from weirkeep.knowledge.resolution.org_names import parse_org
from weirkeep.knowledge.resolution.person_names import parse_person
from weirkeep.semantic.compiler.compiling import compile_question
from weirkeep.semantic.compiler.question import Question
from weirkeep.semantic.importing.cargo import Cargo
from weirkeep.semantic.importing.reading import gather
from weirkeep.semantic.validation import validate_sql
from weirkeep.warehouse.address import Address, without_secrets
from weirkeep.warehouse.guard import DIALECTS, read_only_query, render

TESTS = Path(__file__).parents[1]
SCOPE = {"a": 2, "b": "x", "d": "2026-03-01", "big": 10**400, "g": {"results": [{"n": 1.5}, {}], "rows": [1]}}
KINDS = {"buyer": "string", "floor": "number", "top": "integer", "since": "date", "until": "date", "tags": "string[]"}
INPUTS = [Input(name=name, type=kind) for name, kind in KINDS.items()]


@dataclass(frozen=True)
class Target:
    read: Callable
    seeds: Sequence
    # How many inputs the test suite tries.
    tries: int = 200
    is_tree: bool = False
    # The length to which its seeds are stretched.
    length: int = 100_000


def furnished(root, api):
    """A project with the restaurant, a connector and an agent."""
    desk = Desk(**vars(furnish(root, api)))
    restaurant.open_restaurant(Watcher(desk.project), sqlite_lab(root / "shop.sqlite"))
    desk.agent("ann", profile(BY_BUYER, head=TAKES, triggers=["orders of"]))
    desk.project.environ["WEIRKEEP_EMBEDDINGS"] = "off"
    return desk


def inputs_of(name, seed=1):
    dice, target = Random(f"{name} {seed}"), TARGETS[name]
    while True:
        yield mutated(dice, target.seeds, is_tree=target.is_tree)


def is_taken(target, desk, given):
    """Anything but a result or our own error is raised."""
    try:
        target.read(desk, given)
    except WeirkeepError:
        return False
    return True


def source(given):
    return Source("it", io.BytesIO(given if isinstance(given, bytes) else given.encode()))


def saved(desk, name, text):
    (path := desk.project.root / name).write_text(text)
    return path


def shipped(pattern):
    return [path.read_text() for path in sorted(Path(str(files("weirkeep"))).glob(pattern))]


def documented(start):
    """The manual's examples."""
    manual = "".join(page.read_text() for page in sorted(TESTS.parent.glob("docs/*.md")))
    return re.findall(rf"```yaml\n({start}.*?)```", manual, re.DOTALL)


def typed(_, text):
    kind = ("number", "integer", "date", "datetime", "boolean")[len(text) % 5]
    endpoint = Endpoint.model_validate({"output_schema": {"fields": [{"name": "a", "type": kind}]}})
    return Mapper(endpoint, by_people=len(text) % 2 == 0).apply([{"a": cell} for cell in text.split("|")])


def column(text):
    return Column("it", "a", cells := text.split("|"), range(len(cells)))


def dialect_for(text):
    return DIALECTS[len(text) % len(DIALECTS)]


@cache
def layer_of(project):
    return restaurant.layer_in(project.root / "layer")


def expression(_, text):
    parse(text).evaluate(SCOPE)
    parse(with_literals(text, SCOPE)).evaluate(SCOPE)


def page(_, text):
    root = read_page(source(text))
    return paragraphs_of(root), [read_html_table(table, "it") for table in root.iter("table")][:3]


def entries(desk, text):
    kind = next((kind for kind in ("measures", "rules") if re.search(rf'{kind}"?:', text[:60])), "tables")
    layer = restaurant.layer_in(desk.project.root / "entries", restaurant.ENTRIES | {f"{kind}.yaml": text})
    return compile_question(layer, Question(("labor_cost_ratio",), ("locations__city",)), lambda _: None)


def imported(desk, text):
    return gather(saved(desk, "source.yml", text), Cargo(open_layer(desk.project).sources["wh"], ""))


def query(desk, text):
    metrics, by, where, start, order, *_ = [*text.split("|"), "", "", "", ""]
    parts = {"where": tuple(filter(None, [where])), "start_time": start or None, "order": tuple(order.split())}
    question = Question(tuple(metrics.split()), tuple(by.split()), **parts)
    return compile_question(layer_of(desk.project), question, lambda _: None)


def wish(_, text):
    readers = (wishes.schedule_in, wishes.conditions_in, wishes.destinations_in, wishes.field_in, wishes.name_in)
    return [read(text) for read in (*readers, wishes.settings_in, wishes.subject_of, without_credentials)]


def composed(_, text):
    text = editing.with_value(text, ("playbook", "steps", 0, "name"), "a: b")
    return editing.without(editing.appended(text, ("triggers",), "c"), ("name",))


STATEMENTS = re.findall(r"^(?:SELECT|WITH).*;$", (TESTS / "semantic/validation/statements.sql").read_text(), re.M)
STATEMENTS = [each.replace("LIVE", "status <> 'voided'") for each in STATEMENTS]
MANIFEST = json.dumps(json.loads((TESTS / "catalog/lineage/dbt_shop/manifest.json").read_text()))
AGENTS = [*shipped("agents/profiles/built_in/*.yaml"), profile(BY_BUYER, head=TAKES)]
BOOK = workbook([["Report"], [], ["id", "day", "total"], [7, START.date(), 1.5], [8, None, True]], {"A4": "000"})
PACKED = [gzip.compress(b"a,b\n1,2\n", mtime=0), lzma.compress(b"a,b\n", preset=0), archive({"a.csv": "a,b\n1,2\n"})]
MESSAGE = limits.MESSAGE_CHARACTERS

TARGETS = {
    "expressions": Target(expression, samples.EXPRESSIONS, 600),
    "templates": Target(lambda _, text: expanded({"a": text, "sql": text}, SCOPE), samples.TEMPLATES),
    "JSON paths": Target(lambda _, text: (paths.is_path(text), paths.find(SCOPE, text)), samples.PATHS),
    "JSON": Target(lambda _, text: list(json_records(source(text), ["data", "items"])), samples.JSON),
    "JSON Lines": Target(lambda _, text: list(jsonl_records(source(text))), samples.JSON),
    "XML": Target(lambda _, text: list(xml_records(source(text), XmlQuery.of("line", {}, {}, ()))), samples.XML),
    "XML paths": Target(
        lambda _, text: list(xml_records(source(samples.XML[0]), XmlQuery.of("line", {"a": text}, {"x": "u"}, ()))),
        samples.XML_PATHS,
    ),
    "feeds": Target(lambda _, text: read_feed(source(text), "https://example.org/"), samples.FEEDS),
    "web pages": Target(page, samples.PAGES),
    "CSV": Target(lambda _, text: list(csv_records(source(text))), samples.CSV),
    "series": Target(lambda desk, text: read_series(saved(desk, "series.csv", text)), samples.CSV, 100),
    "encodings": Target(
        lambda _, content: list(csv_records(source(content))),
        ["name,city\nZo\u00eb,K\u00f6ln\n".encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")],
    ),
    "archives": Target(lambda _, content: [each.file.read() for each in unpacked(source(content), "*")], PACKED),
    "workbooks": Target(lambda _, content: list(xlsx_records(source(content))), [BOOK], 15),
    "PDF": Target(lambda _, content: list(pdf_records(source(content))), [pdf("One", "Two", pack=bytes), pdf("A")], 50),
    "dates": Target(lambda _, text: parse_times(column(text), day_first=len(text) % 2 == 0), samples.DATES, 600),
    "numbers": Target(lambda _, text: parse_numbers(column(text)), samples.NUMBERS, 400),
    "typed fields": Target(typed, [*samples.NUMBERS, *samples.DATES, "1|2.0", "1|2.50", "1|2.500"], 400),
    "lengths of time": Target(lambda _, text: parse_minutes("It", text), ["90", "6 hours", "2d"], 50),
    "names": Target(lambda _, text: (parse_person(text), parse_org(text)), samples.NAMES, length=500),
    "file names": Target(lambda _, text: (file_name(text, "csv"), library_folder(text)), ["reports/2026/con.a b"], 50),
    "warehouse URLs": Target(lambda _, text: (without_secrets(text), str(Address.parse(text))), samples.URLS),
    "Markdown": Target(
        lambda _, text: (org_of([Prose(text, 1)]), html_of([Prose(text, 1)]), plain_text(text.encode(), "markdown")),
        samples.MARKDOWN,
        40,
        length=MESSAGE,
    ),
    "SQL guard": Target(
        lambda _, sql: render(read_only_query(sql, dialect_for(sql)), "duckdb"), STATEMENTS, length=20_000
    ),
    "SQL validator": Target(
        lambda desk, sql: validate_sql(layer_of(desk.project), "wh", sql, START), STATEMENTS, 100, length=20_000
    ),
    "SQL lineage": Target(
        lambda _, sql: parse_lineage(sql, dialect_for(sql)), [*samples.SCRIPTS * 20, *STATEMENTS], 60, length=20_000
    ),
    "queries": Target(query, samples.QUERIES, 60, length=20_000),
    "questions": Target(
        lambda desk, text: ask(desk.project, COMMAND_LINE, text, samples.QUESTIONS[: len(text) % 2]),
        samples.QUESTIONS,
        10,
        length=limits.QUESTION_CHARACTERS,
    ),
    "periods": Target(lambda _, text: (span_in(text, START), read_question(text, START)), samples.PERIODS, length=400),
    "inputs in words": Target(lambda _, text: take_inputs(text, INPUTS, START), samples.REQUESTS, length=MESSAGE),
    "mentions": Target(lambda desk, text: desk.say("ann", text), samples.MENTIONS, 10, length=MESSAGE),
    "wishes": Target(wish, samples.WISHES, 100, length=limits.ASSEMBLY_REQUEST_CHARACTERS),
    "settings": Target(
        lambda _, text: parse_document(text, "it", Settings).validate(Settings), documented("(?!# [a-z]+/)"), 60, True
    ),
    "connectors": Target(
        lambda _, text: parse_connector(text, "it"),
        [*shipped("connectors/templates/*.yaml"), *documented("# connectors/")],
        20,
        True,
    ),
    "playbooks": Target(
        lambda desk, text: check_text(desk.project, COMMAND_LINE, text),
        [*shipped("app/demo/playbooks/*.yaml"), *documented("# playbooks/"), *samples.PLAYBOOKS],
        20,
        True,
    ),
    "agents": Target(lambda desk, text: check_draft(desk.project, desk.user("ann"), text), AGENTS, 10, True),
    "composer": Target(composed, AGENTS, 10, length=20_000),
    "entries": Target(entries, list(restaurant.ENTRIES.values()), 10, True, 20_000),
    "dbt and Ossie": Target(imported, [LEGACY, CURRENT, json.dumps(MODEL)], 10, True, 20_000),
    "dbt manifests": Target(lambda desk, text: read_manifest(saved(desk, "manifest.json", text)), [MANIFEST], 15, True),
    "OpenAPI": Target(lambda _, text: draft_from_openapi(text, "it"), [OPENAPI, json.dumps(SWAGGER)], 15, True),
}
