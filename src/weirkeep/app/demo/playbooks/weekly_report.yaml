name: Weekly report
description: Last week's sales and wages, from the semantic layer.
execution_mode: deterministic
schedule: 0 7 * * 1

steps:
  - name: figures
    action: query
    metrics: [net_sales, order_count, labor_cost_ratio]
    group_by: [locations__name]
    start_time: "{start_of_last_week}"
    end_time: "{end_of_last_week}"
    order: [-net_sales]
  - name: publish
    action: route_output
    title: The week from {start_of_last_week}
    destinations:
      - {type: document, format: markdown, filename_template: "week-{start_of_last_week}"}
      - {type: chat}
