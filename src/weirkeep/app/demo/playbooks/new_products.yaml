name: New products
description: Asks before the supplier's new products go on the price list.
execution_mode: deterministic
monitor_config:
  interval: 30m

steps:
  - name: look
    action: detect_new_data
    connector: supplier
    endpoint: prices
    id_field: sku
  - name: review
    step_type: approval
    prompt: Put {look.count} new products on the price list?
    preview_from: look
  - name: save
    action: save_to_workspace
    data: "{look}"
    table_name: price_list
