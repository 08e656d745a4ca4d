connection: wh

tables:
  - {name: regions, table: main.regions, primary_key: [region_id]}
  - name: locations
    table: main.locations
    primary_key: [location_id]
    columns:
      - {name: size, sql: "case when seats > 30 then 'large' else 'small' end", description: By seats., synonyms: [class]}
    joins:
      - {to: regions, keys: {region_id: region_id}, source: names, confidence: 0.8}
  - name: orders
    table: main.orders
    primary_key: [order_id]
    time: order_date
    columns:
      - {name: half_party, sql: covers / 2}
      - {name: couples, sql: floor(covers / 2)}
    filters:
      delivered: channel = 'delivery'
    joins:
      - {to: locations, keys: {location_id: location_id}}
  - name: order_items
    table: main.order_items
    joins:
      - {to: orders, keys: {order_id: order_id}}
  - name: shifts
    table: main.shifts
    time: worked_on
    joins:
      - {to: locations, keys: {location_id: location_id}}
  - name: stock
    table: main.stock
    time: counted_on
    joins:
      - {to: locations, keys: {location_id: location_id}}
  - {name: visits, table: main.visits, time: visited_at}
  - {name: fiscal, table: main.fiscal, time: calendar_day, grains: {fiscal_period: period_name}}

measures:
  - {name: sales, table: orders, sql: sum(subtotal), synonyms: [takings]}
  - {name: gross_sales, table: orders, sql: sum(subtotal), waives: [refunds_netted]}
  - {name: tickets, table: orders, sql: count(*)}
  - {name: timed_tickets, table: orders, sql: count(*), time: ordered_at}
  - {name: guests, table: orders, sql: count(distinct guest_id)}
  - {name: party_size, table: orders, sql: sum(covers) / count(*)}
  - {name: per_head, table: orders, sql: avg(subtotal / covers)}
  - {name: thirds, table: orders, sql: "sum(round(covers / 3, 2))", filter: 5 / covers > 1}
  - {name: voided_tickets, table: orders, sql: count(*), filter: status = 'voided', waives: [no_voids]}
  - {name: delivery_tickets, table: orders, sql: count(*), filter: delivered}
  - {name: staffed_tickets, table: orders, sql: count(*), filter: locations__staffed}
  - {name: daily_tickets, table: orders, sql: count(*), join_to_timespine: true, fill_nulls_with: 0}
  - {name: item_value, table: order_items, sql: sum(price)}
  - {name: labour, table: shifts, sql: sum(hours_worked)}
  - {name: labour_or_none, table: shifts, sql: sum(hours_worked), fill_nulls_with: 0}
  - {name: seat_count, table: locations, sql: sum(seats)}
  - {name: visit_count, table: visits, sql: count(*)}
  - {name: closing_stock, table: stock, sql: sum(units), semi_additive: {keep: last, per: [location_id]}}
  - {name: opening_stock, table: stock, sql: sum(units), semi_additive: {keep: first}}
  - {name: tickets_per_seat, formula: tickets / seat_count}
  - {name: delivery_share, formula: delivery_tickets / tickets}
  - {name: busyness, formula: 100 * (tickets_per_seat - delivery_share)}
  - {name: share_of_tickets, formula: tickets / sum(tickets) over ()}
  - {name: oslo_share, formula: oslo / tickets, inputs: {oslo: {measure: tickets, filter: city = 'Oslo'}}}
  - {name: weekly_change, formula: tickets - before, inputs: {before: {measure: tickets, offset: 1 week}}}
  - {name: last_month, formula: tickets, inputs: {tickets: {offset: 1 month}}}
  - {name: fortnight_ago, formula: weekly_change, inputs: {weekly_change: {offset: 7 days}}}
  - {name: at_month_start, formula: tickets, inputs: {tickets: {offset_to_grain: month}}}
  - {name: hour_before, formula: timed_tickets, inputs: {timed_tickets: {offset: 1 hour}}}
  - {name: all_tickets, cumulative: {measure: tickets, period_agg: last}}
  - {name: month_to_date, cumulative: {measure: tickets, grain_to_date: month}}
  - {name: trailing_month, cumulative: {measure: party_size, window: 1 month}}
  - {name: weekly_guests, cumulative: {measure: guests, window: 7 days, period_agg: average}}
  - {name: two_day_tickets, cumulative: {measure: daily_tickets, window: 2 days}}
  - {name: visit_rate, conversion: {base: visit_count, converted: timed_tickets, entity: guest_id, window: 7 days}}
  - {name: sales_from_visits, conversion: {base: visit_count, converted: sales, entity: guest_id, calculation: count}}

rules:
  - {name: no_voids, description: Voided tickets never count., table: orders, require: status <> 'voided'}
  - {name: refunds_netted, description: Less refunds., table: orders, net: {column: subtotal, subtract: refund}}
  - {name: staffing, description: It has had a shift., table: locations, has: {table: shifts}, defines: staffed}
  - {name: roomy, description: Over four tables of seven., table: locations, require: seats / 7 > 4, defines: roomy}
  - {name: fiscal_week, description: Weeks start on Sunday., week_start: sunday}
