
connection: wh
tables: [{name: orders, table: main.orders}]
measures: [{name: revenue, table: orders, sql: sum(total)}]
