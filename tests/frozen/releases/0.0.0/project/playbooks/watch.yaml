monitor_config: {interval: 30m}
steps:
  - {name: poll, action: detect_new_data, watermark_field: placed, connector: shop, endpoint: orders, output_key: orders}
  - {name: save, action: save_to_workspace, input_key: orders, table_name: kept}
