"""The ways in which playbooks are composed, each in the older spelling that is also accepted."""

from tests.support.model_server import KEY_VARIABLE, ModelServer, call, calls, says
from tests.support.playbooks import statuses
from weirkeep.app.outputs.notifying import list_notifications
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.paging import Window


def with_model(bench, server):
    bench.configure(f"model: {{name: scripted, base_url: '{server.url}', api_key_env: {KEY_VARIABLE}}}")


def test_a_pipeline_with_no_model(bench):
    report = bench.run(
        """
        execution_mode: deterministic
        steps:
          - {name: get, step_type: tool, action: call_connector, connector: shop, endpoint: orders,
             params: {buyer: "{customer}", min_total: 10}, output_key: everything}
          - name: narrow
            step_type: tool
            action: transform_data
            input_key: everything
            operations:
              - {type: filter, field: placed, operator: gte, value: "{30_days_ago}"}
              - {type: sort, field: total, direction: asc}
            output_key: lately
          - {name: keep, step_type: tool, action: save_to_workspace, input_key: lately,
             config: {table_name: kept, create_if_missing: true}}
        """,
        {"customer": "any"},
    )
    assert ([row["id"] for row in report.outputs["lately"]["results"]], bench.kept()) == ([3, 2], [2, 3])


def test_research_in_which_the_model_chooses_the_tools(bench):
    text = """
        execution_mode: llm_augmented
        steps:
          - {name: dig, step_type: llm_task, action: research_with_tools, system_prompt: You audit orders.,
             max_rounds: 2,
             tools: [search_web_tool, search_documents_tool, crawl_web_content_tool, find_orders], output_key: notes}
          - {name: write, step_type: llm_task, action: synthesize_report, inputs: [notes],
             template: investigation_report}
        """
    with ModelServer(
        calls(call("find_orders")), says("One order is large."), then=says({"report": "# Large"})
    ) as model:
        with_model(bench, model)
        report = bench.run(text, {"query": "Which orders are large?"})
    assert (report.status, "Large" in report.outputs["write"]["report"]) == ("succeeded", True), report.message
    assert "Which orders are large?" in str(model.requests[0].messages)
    assert model.requests[1].tool_results[0]["count"] == 3


def test_a_hybrid_whose_report_is_rendered_without_a_model(bench):
    report = bench.run(
        """
        execution_mode: hybrid
        run_context: interactive
        triggers: ["audit [buyer]"]
        steps:
          - {name: get, step_type: tool, action: find_orders, inputs: {buyer: "{buyer}"}, output_key: orders}
          - {name: look, step_type: approval, preview_from: orders, prompt: "{orders.count} found", timeout_minutes: 60}
          - name: write
            step_type: llm_task
            action: synthesize_report
            inputs: {orders: "{orders}"}
            params: {template: nonprofit_investigation_report}
            output_schema:
              type: object
              fields: [{name: report, type: string}, {name: highlights, type: "string[]"}]
            output_key: report
        output:
          format: markdown
          sections: [{title: What was ordered, source: orders}]
          save_to: document
        """,
        {"buyer": "any"},
    )
    bench.approve()
    [saved] = bench.again(report).outputs["output"]["destinations"]
    text = next(bench.project.root.rglob(saved["path"])).read_text()
    assert "What was ordered" in text and "Larkspur Deli" in text


def test_a_background_job_that_appends_and_notifies(bench):
    text = """
        run_context: background
        steps:
          - {name: get, action: find_orders, params: {since: "{yesterday}"}, output_key: fresh}
          - name: tell
            action: route_output
            condition: "{fresh}.count > 0"
            destinations:
              - {type: append_to_existing, document_id: "{log}"}
              - {type: notification, message: "{fresh.count} new orders"}
              - {type: notification, message: A flood, condition: "{fresh.count} > 100"}
        """
    assert bench.run(text, {"log": "orders"}).status == "succeeded"
    told = list_notifications(bench.project, COMMAND_LINE, Window(5)).items
    assert ([each.message for each in told], bench.asked("/orders")[0].query) == (
        ["3 new orders"],
        {"since": "2026-06-09"},
    )


def test_a_monitor_that_sorts_new_files(bench):
    text = """
        run_context: monitor
        monitor_config: {interval: 15m, active_hours: {start: "07:00", end: "19:00", timezone: Europe/Oslo}}
        steps:
          - {name: look, action: detect_new_files, inputs: {folder_id: "{tray}"},
             params: {file_types: [txt], settle_seconds: 0}, output_key: arrived}
          - name: label
            action: llm_analyze
            condition: "{arrived.count} > 0"
            inputs: {files: "{arrived.files}"}
            params: {instructions: Say what each is.}
            output_schema: {type: record_set, fields: [{name: file_id}, {name: kind}]}
            output_key: labels
          - {name: sort, action: batch_move_files, inputs: {files: "{labels}"},
             params: {routing_rules: {bill: "{bills}"}}}
          - {name: mark, action: set_monitor_watermark, inputs: {watermark: "{arrived.watermark}"}}
        """
    bench.write("tray/march.txt", "Please pay 40.")
    with ModelServer(says({"results": [{"file_id": "tray/march.txt", "kind": "bill"}]})) as model:
        with_model(bench, model)
        first, second = (bench.run(text, {"tray": "tray", "bills": "bills"}) for _ in range(2))
    assert (set(statuses(first).values()), second.status) == ({"succeeded"}, "suppressed"), first.message
    assert (bench.project.root / "bills/march.txt").read_text() == "Please pay 40."
