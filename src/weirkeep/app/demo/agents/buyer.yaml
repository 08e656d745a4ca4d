name: Buyer
description: Lists what the supplier sells above a price.
data_sources:
  - connector_id: supplier
    permissions: {allowed_endpoints: [prices]}
playbook:
  name: Dear products
  inputs:
    min_price: {type: number, description: For a kilogram}
  steps:
    - {name: prices, action: call_connector, connector: supplier, endpoint: prices}
    - name: dear
      action: transform_data
      data: "{prices}"
      operations:
        - {type: filter, field: price, operator: gt, value: "{min_price}"}
        - {type: sort, field: price, direction: desc}
