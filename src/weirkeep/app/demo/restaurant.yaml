connection: restaurant

tables:
  - name: orders
    table: staging.stg_orders
    description: A guest's ticket, for a table or a delivery.
    synonyms: [tickets]
    primary_key: [order_id]
    time: order_date
    columns:
      - {name: fulfillment_type, synonyms: [channel]}
    filters:
      delivery: fulfillment_type = 'delivery'
    joins:
      - {to: locations, keys: {location_id: location_id}}
  - name: shifts
    table: staging.stg_staff_shifts
    description: One person's shift, from the rota.
    primary_key: [shift_id]
    time: shift_date
    joins:
      - {to: locations, keys: {location_id: location_id}}
  - name: payouts
    table: staging.stg_delivery_payouts
    description: What a delivery platform pays for an order.
    primary_key: [payout_id]
    time: _loaded_at
    joins:
      - {to: orders, keys: {order_id: order_id}, kind: one_to_one}
  - name: locations
    table: marts.dim_location
    description: The restaurants.
    synonyms: [restaurants]
    primary_key: [location_id]

measures:
  - {name: net_sales, table: orders, sql: sum(subtotal), description: What guests paid and kept., synonyms: [revenue]}
  - {name: order_count, table: orders, sql: count(*), description: Tickets that were closed.}
  - name: voided_orders
    table: orders
    sql: count(CASE WHEN status = 'voided' THEN 1 END)
    description: Tickets that were cancelled at the till.
    waives: [voids_never_count]
  - {name: labor_cost, table: shifts, sql: sum(wages), description: Wages for the hours worked.}
  - name: platform_fees
    table: payouts
    sql: sum(platform_fee)
    description: What the delivery platforms keep, also of a ticket that was voided.
    waives: [voids_never_count]
  - {name: average_ticket, formula: net_sales / order_count, description: Net sales for each ticket.}
  - {name: labor_cost_ratio, formula: labor_cost / net_sales, description: The share of net sales that goes on wages.}

rules:
  - name: voids_never_count
    description: A voided ticket is no sale.
    table: orders
    require: status <> 'voided'
  - name: refunds_come_off_sales
    description: Money that was given back is not revenue.
    table: orders
    net: {column: subtotal, subtract: refund_amount}
  - name: trading_week
    description: The trading week runs from Monday to Sunday.
    week_start: monday
  - name: trading_locations
    description: A restaurant is active if it has taken an order in the last 30 days.
    table: locations
    has: {table: orders, within_days: 30}
    defines: active
