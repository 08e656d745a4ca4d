handle: buyer
data_sources:
- shop
playbook:

  steps:
    - {name: fetch, action: call_connector, connector: shop, endpoint: orders, output_key: orders}
