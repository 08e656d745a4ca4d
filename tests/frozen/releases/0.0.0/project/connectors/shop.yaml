
id: shop
type: rest_api
connection: {base_url: 'https://shop.example', rate_limit: {daily_limit: 1000}, retries: 0}
endpoints:
  orders:
    path: /orders
    tool_name: find_orders
    parameters: [{name: buyer}, {name: min_total, type: number}, {name: since, type: date}]
    response_mapping: {fields: {id: id, buyer: buyer, total: total, placed: placed}}
    output_schema: {fields: [{name: total, type: number}, {name: buyer}]}
  echo:
    path: /echo
    parameters: [{name: text, required: true}]
  ship:
    path: /ship
    method: POST
    writes: true
    idempotency_header: Idempotency-Key
    parameters: [{name: order, type: integer}]
