import json
import re
from pathlib import Path

from tests.support.api_server import ALLOW_LOOPBACK, ApiServer
from tests.support.model_server import ModelServer, call, calls, says
from weirkeep.app.actions.catalog import FAMILY_OF, action_named

MANUAL = (Path(__file__).parents[2] / "docs/actions.md").read_text()
SHOP = "id: shop\ntype: rest_api\nconnection: {base_url: '%s'}\nendpoints: {items: {path: /items}}\n"
SORTER = """
id: sorter
execution_mode: hybrid
run_context: monitor
monitor_config: {interval: 30m}
steps:
  - {name: new, action: detect_new_files, params: {folder_id: inbox, file_types: [png], settle_seconds: 0}}
  - name: kinds
    action: llm_analyze
    condition: "{new.count} > 0"
    inputs: {files: "{new.files}"}
    output_schema: {type: record_set, fields: [{name: file_id}, {name: kind}]}
  - name: move
    action: batch_move_files
    condition: "{kinds.count} > 0"
    inputs: {files: "{kinds}", routing_rules: {receipt: receipts}}
  - {name: mark, action: set_monitor_watermark, inputs: {watermark: "{new.watermark}"}}
"""
JOINED = """
id: joined
steps:
  - name: joined
    action: transform_data
    inputs: {data: [{k: 1, day: 2026-01-31}, {k: 1, day: 2026-01-01}]}
    operations:
      - {type: filter, field: day, operator: gte, value: 2026-01-15}
      - {type: join, on: k, with: [{k: 1, v: 2}]}
      - {type: derive, field: scaled, expression: "v * {rate}"}
"""
RESEARCH = """
id: research
execution_mode: llm_augmented
steps:
  - {name: found, action: research_with_tools, tools: [search_documents_tool]}
  - {name: write, action: synthesize_report, inputs: [found], template: investigation_report}
"""


def test_the_manual_names_every_input(run):
    families = ("transforming", "analysing", "thinking", "detecting", "watching")
    tools = [action_named(run.step(), name) for name, family in FAMILY_OF.items() if family in families]
    assert [name for tool in tools for name in (tool.name, *tool.takes.model_fields) if f"`{name}`" not in MANUAL] == []


def test_the_manuals_example_runs_with_no_model(run, cli):
    with ApiServer() as api:
        api.on(
            "/items", [{"donor": "AB"[n % 2], "amount": 100 + n} for n in range(9)] + [{"donor": "C", "amount": 999}]
        )
        run.write("weirkeep.yaml", ALLOW_LOOPBACK)
        run.write("connectors/shop.yaml", SHOP % api.url)
        run.write("playbooks/large-gifts.yaml", re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1])
        report = cli("run", "large-gifts", "--json").json["outputs"]["report"]["report"]
    for expected in (
        "- Largest donors: 3 records.",
        "| C | 999 |\n| A | 520 |",
        "![total by donor]",
        "| 999 | spike |",
    ):
        assert expected in report


def test_a_model_sorts_new_files_and_one_that_fails_loses_none(run, cli):
    answer = says({"results": [{"file_id": "inbox/a.png", "kind": "receipt"}]})
    with ModelServer(says("No."), says("No."), answer) as model:
        run.write("weirkeep.yaml", json.dumps({"model": model.settings().model_dump()}))
        run.write("playbooks/sorter.yaml", SORTER)
        run.write("inbox/a.png", b"\x89PNG\r\n\x1a\n")
        assert [cli("run", "sorter", "--json").json["status"] for _ in range(3)] == [
            "failed",
            "succeeded",
            "suppressed",
        ]
    assert (run.project.root / "receipts/a.png").exists()


def test_operations_are_written_in_plain_yaml(run, cli):
    run.write("playbooks/joined.yaml", JOINED)
    results = cli("run", "joined", "--input", "rate=1.5", "--json").json["outputs"]["joined"]["results"]
    assert results == [{"k": 1, "day": "2026-01-31", "v": 2, "scaled": 3}]


def test_research_feeds_a_report(run, cli):
    with ModelServer(calls(call("search_documents_tool", query="river")), says("Little."), says("# Done")) as model:
        run.write("weirkeep.yaml", json.dumps({"model": model.settings().model_dump()}))
        run.write("playbooks/research.yaml", RESEARCH)
        done = cli("run", "research", "--input", "query=Who funds the river?", "--json")
    assert done.json["outputs"]["write"] == {"report": "# Done"}
    assert "Who funds the river?" in model.requests[0].messages[1]["content"]
    assert model.requests[1].tool_results == [{"documents": [], "count": 0}]
    assert "Little." in model.requests[2].messages[1]["content"]
