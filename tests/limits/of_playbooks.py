"""Past the limits on playbooks and on what they write."""

import json

from tests.limits.table import case, past
from tests.support.agents import profile
from tests.support.playbooks import FETCH, steps
from weirkeep.agents.expressions import parse, with_literals
from weirkeep.agents.outputs.blocks import Grid, Sentence
from weirkeep.agents.outputs.names import library_folder
from weirkeep.agents.outputs.pdf import pdf_of
from weirkeep.agents.outputs.table_layout import lay_out
from weirkeep.agents.outputs.workbook import workbook_of
from weirkeep.agents.playbooks.expanding import expanded
from weirkeep.app.outputs.workspace import query_workspace
from weirkeep.core.actors import COMMAND_LINE

LARGE = {"large": "x" * 1_000_000}


def step(desk, action, **inputs):
    return desk.run(steps(json.dumps({"name": "it", "action": action, "inputs": inputs}))).message


def sheet(columns, rows):
    return workbook_of([("It", Grid(columns, rows))], str, charts=False)


def workspace(desk, sql):
    return query_workspace(desk.project, COMMAND_LINE, sql)


past(
    "PLAYBOOK_STEPS",
    "file",
    lambda desk, n: desk.problems(steps(*(f"{{name: s{at}, step_type: approval}}" for at in range(n))))[:1],
)
past("EXPRESSION_CHARACTERS", "written", lambda _, n: parse("1".ljust(n)))
past("EXPRESSION_CHARACTERS", "filled in", lambda _, n: with_literals("{large} + " * 10_000 + "1", LARGE))
past("EXPRESSION_DEPTH", "brackets", lambda _, n: parse("(" * n + "1" + ")" * n))
past("TEXT_CHARACTERS", "template", lambda _, n: expanded("{large}" * 100_000, LARGE))
past("TEXT_CHARACTERS", "SQL", lambda _, n: expanded({"sql": "{large}" * 100_000}, LARGE))
past("TEXT_CHARACTERS", "replace", lambda _, n: parse("replace(large, 'x', [large])").evaluate(LARGE))
past("TABLE_COLUMNS", "record", lambda _, n: lay_out([], [dict.fromkeys(map(str, range(n)))], {}, int))
past(
    "WRITTEN_CELLS",
    "records",
    lambda _, n: lay_out([], [dict.fromkeys(map(str, range(1000)))] + [{}] * (n // 1000), {}, int),
)
past("SQL_CHARACTERS", "workspace", lambda desk, n: workspace(desk, "select 1".ljust(n)))
past("WORKSPACE_VALUE_BYTES", "query", lambda desk, n: workspace(desk, f"select zeroblob({n})"))
past("SHEET_ROWS", "export", lambda _, n: sheet(["a"], [[1]] * (n - 1)))
past("COLUMNS", "export", lambda _, n: sheet(["a"] * n, []))
past("SHEET_CELL_CHARACTERS", "export", lambda _, n: sheet(["a"], [["x" * n]]))
past("PDF_COLUMNS", "export", lambda _, n: pdf_of("It", [Grid(["a"] * n, [])], str))
past("PDF_CELLS", "export", lambda _, n: pdf_of("It", [Grid(["a"], [[1]] * n)], str))
past("PDF_CHARACTERS", "export", lambda _, n: pdf_of("It", [Sentence("x" * n)], str))
past("FOLDER_DEPTH", "path", lambda _, n: library_folder("a/" * n))


@case("STEP_OUTPUT_BYTES", lowered=5_000_000)
def records_that_share_a_text(desk, n):
    """They stand for 20 GB, which only an encoder that stops can refuse."""
    desk.orders[:] = [{"id": 1, "buyer": "x" * 1_000_000}]
    inputs = "data: '{many}', operations: [{type: join, with: '{orders.results}', on: id}]"
    joining = f"{{name: it, action: transform_data, inputs: {{{inputs}}}}}"
    return desk.run(steps(FETCH, joining, head="inputs: {many: array}"), {"many": [{"id": 1}] * 20_000}).message


@case("PLAYBOOK_DEPTH")
def calls_in_a_chain(desk, n):
    desk.define(steps(FETCH), "p1")
    for at in range(2, n):
        desk.define(steps(f"{{name: call, action: run_playbook, playbook: p{at - 1}}}"), f"p{at}")
    return desk.problems(steps(f"{{name: call, action: run_playbook, playbook: p{n - 1}}}"))


@case("HAND_OVERS")
def agent_that_hands_to_itself(desk, n):
    desk.agent("ann", profile("{name: pass, action: hand_over, agent: clerk}"))
    return desk.call("ann").message


@case("REPEATED_ITEMS")
def for_each(desk, n):
    repeated = FETCH.replace("output_key", "for_each: '{items}', output_key")
    return desk.run(steps(repeated, head="inputs: {items: array}"), {"items": [1] * n}).message


@case("STEP_RECORDS")
def join(desk, n):
    records = [{"a": 1}] * (int(n**0.5) + 1)
    return step(desk, "transform_data", data=records, operations=[{"type": "join", "with": records, "on": "a"}])


@case("STEP_RECORDS", lowered=2)
def fetch(desk, n):
    desk.orders[:] = [{"id": at} for at in range(n)]
    return desk.run(steps(FETCH)).message


@case("NAME_MATCHES")
def namesakes(desk, n):
    records = [{"name": "Larkspur Deli LLC"}] * (int(n**0.5) + 1)
    return step(desk, "cross_reference", dataset_a=records, dataset_b=records)


@case("ANALYSED_PERIODS")
def hours_of_a_century(desk, n):
    records = [{"at": "1926-01-01"}, {"at": "2026-01-01"}]
    return step(desk, "detect_anomalies", data=records, time_field="at", period="hour")


@case("WORKSPACE_ANSWER_BYTES")
def endless_rows(desk, n):
    return workspace(
        desk, "with recursive t as (select hex(zeroblob(50000)) a union all select a from t) select * from t"
    )
