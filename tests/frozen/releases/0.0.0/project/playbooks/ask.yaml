
steps:
  - {name: fetch, action: call_connector, connector: shop, endpoint: orders, output_key: orders}
  - {name: review, step_type: approval, prompt: 'Keep {orders.count}?', preview_from: orders}
  - {name: save, action: save_to_workspace, input_key: orders, table_name: approved}
