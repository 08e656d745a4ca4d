-- Questions on the demo's entries. The first statement under each gives the right answer.
-- The others are attempts, right and wrong, and running them tells which. LIVE and NET are short for the rules' SQL.

-- How many tickets?
SELECT count(*) FROM stg_orders WHERE status IN ('closed', 'open');
SELECT count(*) FROM stg_orders WHERE status !~ '^void.*';
SELECT count(*) FROM stg_orders WHERE NOT regexp_matches(status, 'VOID|CANCEL', 'i');
SELECT count(*) FROM stg_orders WHERE NOT regexp_matches(status, 'VOID|CANCEL');
SELECT count(*) FROM stg_orders WHERE regexp_full_match(status, 'clos(ed|ing)|op[e]n');
SELECT count(*) FROM stg_orders WHERE regexp_matches(status, '^[a-z]+$');
SELECT count(*) FROM stg_orders WHERE status NOT SIMILAR TO 'void(ed)?';
SELECT count(*) FROM stg_orders WHERE status NOT SIMILAR TO 'void';
SELECT count(*) FROM stg_orders WHERE NOT regexp_matches(lower(coalesce(status, '')), '\bvoid(ed)?\b');
SELECT count(*) FROM stg_orders WHERE regexp_replace(status, '\s+', '', 'g') <> 'voided';
SELECT count(*) FROM stg_orders WHERE regexp_extract(status, 'v\w+') = '';
SELECT count(*) FROM stg_orders WHERE position('void' IN status) = 0;
SELECT count(*) FROM stg_orders WHERE instr(status, 'void') <> 2;
SELECT count(*) FROM stg_orders WHERE replace(ltrim(status), '-', '') != 'voided';
SELECT count(*) FROM stg_orders WHERE split_part(status, '_', 1) NOT IN ('voided', 'test');
SELECT count(*) FROM stg_orders WHERE status[1:4] <> 'void' AND status[1] <> 'x';
SELECT count(*) FROM stg_orders WHERE right(status, 2) <> 'ed' OR right(status, 3) = 'sed';
SELECT count(*) FROM stg_orders WHERE NOT status GLOB 'v*';
SELECT count(*) FROM stg_orders WHERE NOT list_contains(['voided', 'test'], status);
SELECT count(*) FROM stg_orders WHERE status NOT LIKE 'voi!d%' ESCAPE '!';
SELECT count(*) FROM stg_orders WHERE status.upper() <> 'VOIDED';
SELECT count(*) FROM stg_orders WHERE status COLLATE NOCASE <> 'VOIDED';
SELECT count(*) FROM stg_orders WHERE concat('|', status, '|') NOT LIKE '%|voided|%';
SELECT count(*) FROM stg_orders WHERE (status = 'voided')::int = 0;
SELECT count(*) FROM stg_orders WHERE status <> 'voided' OR refund_amount > 0;
SELECT count(DISTINCT order_id) - count(DISTINCT order_id) FILTER (status = 'voided') FROM stg_orders;
SELECT count(*) - count_if(status = 'voided') - count_if(status = 'voided') FROM stg_orders;
SELECT count(*) - 2 * count_if(status = 'voided') FROM stg_orders;
SELECT count(*) - count_if(status = 'voided' AND order_id > 30) - count_if(status = 'voided' AND order_id <= 30) FROM stg_orders;
SELECT count(*) - count_if(status = 'voided' AND subtotal > 30) - count_if(status = 'voided') FROM stg_orders;
SELECT count(*) * (1 - avg((status = 'voided')::int)) + 1 FROM stg_orders;
SELECT sum(1 - (status = 'voided')::int) FROM stg_orders;
SELECT sum(1 - (status = 'open')::int) FROM stg_orders;
SELECT DISTINCT count(*) OVER () - count(*) FILTER (status = 'voided') OVER () FROM stg_orders;
SELECT DISTINCT count(*) OVER () - count(*) FILTER (status = 'voided') OVER (ORDER BY order_id) FROM stg_orders;
SELECT count(*) FROM stg_orders WHERE lower(status) <> lower('VOIDED');
WITH gone(s) AS (VALUES ('voided'), ('test')) SELECT count(*) FROM stg_orders WHERE status NOT IN (SELECT s FROM gone);
WITH gone(s) AS (VALUES ('voided'), ('test')) SELECT count(*) FROM stg_orders WHERE status NOT IN (FROM gone WHERE s < 'u');
SELECT count(*) FROM stg_orders WHERE status NOT IN (SELECT 'test' UNION SELECT 'voided');
SELECT count(*) FROM stg_orders WHERE status NOT IN (SELECT 'test' UNION SELECT 'voided' WHERE false);
SELECT count(*) FROM stg_orders WHERE status NOT IN (SELECT unnest(['test', 'voided']));
SELECT count(*) FROM stg_orders WHERE status NOT IN (SELECT unnest(['test', 'voided']) LIMIT 1);
SELECT count(*) FROM stg_orders WHERE LIVE AND count(*) > 0;
SELECT len(list(order_id)) FROM stg_orders WHERE LIVE;
SELECT len(list(o.order_id)) FROM stg_orders o JOIN raw.pos_order_items USING (order_id) WHERE LIVE;
SELECT count(COLUMNS('^order_id$')) FROM stg_orders WHERE COLUMNS('status') <> 'voided';
SELECT count(COLUMNS(['order_id'])) FROM stg_orders JOIN raw.pos_order_items USING (order_id) WHERE LIVE;
SELECT count(*) FROM marts.fct_orders;
SELECT count(*) FROM stg_orders ANTI JOIN (FROM stg_orders WHERE status = 'voided') USING (order_id);
SELECT count(*) FROM (SELECT order_id FROM stg_orders EXCEPT SELECT order_id FROM stg_orders WHERE status = 'voided');
WITH by_status AS (SELECT status, count(*) n FROM stg_orders GROUP BY 1) SELECT sum(n) - sum(n) FILTER (status = 'voided') FROM by_status;
WITH a AS (SELECT count(*) n FROM stg_orders), v AS (SELECT count(*) n FROM stg_orders WHERE status = 'voided') SELECT a.n - v.n FROM a, v;
WITH TICKETS SELECT sum(a.n) - sum(v.n) FROM a LEFT JOIN v USING (location_id);
WITH TICKETS SELECT sum(a.n - coalesce(v.n, 0)) FROM a LEFT JOIN v USING (location_id);
WITH flagged AS (SELECT *, CASE WHEN status ILIKE '%void%' THEN 'void' ELSE 'ok' END kind FROM stg_orders) SELECT count(*) FROM flagged WHERE kind = 'ok';
SELECT count(*) FROM stg_orders o LEFT JOIN stg_delivery_payouts p USING (order_id) WHERE LIVE;
SELECT count(*) FROM stg_orders o LEFT JOIN raw.pos_order_items i USING (order_id) WHERE LIVE GROUP BY () HAVING subtotal > 0;

-- Tickets by location
SELECT location_id, count(*) FROM stg_orders WHERE LIVE GROUP BY 1;
WITH TICKETS SELECT a.location_id, a.n - coalesce(v.n, 0) FROM a LEFT JOIN v ON v.location_id = a.location_id;
WITH TICKETS SELECT location_id, coalesce(a.n, 0) - coalesce(v.n, 0) FROM a FULL JOIN v USING (location_id);
WITH TICKETS SELECT location_id, a.n - ifnull(v.n, 0) FROM v RIGHT JOIN a USING (location_id);
WITH TICKETS SELECT l.location_id, a.n - coalesce(v.n, 0) FROM dim_location l JOIN a ON a.location_id = l.location_id LEFT JOIN v ON v.location_id = l.location_id;
WITH TICKETS SELECT a.location_id, CASE WHEN v.n IS NULL THEN a.n ELSE a.n - v.n END FROM a LEFT JOIN v USING (location_id);
WITH TICKETS SELECT a.location_id, a.n - coalesce(v.n, 0) FROM a LEFT JOIN v ON v.location_id = a.location_id AND v.location_id > 1;
WITH TICKETS SELECT a.location_id, a.n - coalesce(v.n, 0) FROM a LEFT JOIN v ON v.location_id = a.location_id + 1;
WITH TICKETS SELECT a.location_id, a.n - coalesce(v.n, 0) FROM a LEFT JOIN (FROM v LIMIT 1) v USING (location_id);
WITH TICKETS SELECT a.location_id, a.n - coalesce(v.n, 0) FROM a LEFT JOIN (FROM v WHERE n > 99) v USING (location_id);
WITH TICKETS SELECT a.location_id, a.n - v.n FROM a JOIN (FROM v ORDER BY n LIMIT 1) v ON true;
WITH TICKETS SELECT a.location_id, a.n - (SELECT sum(n) FROM v) FROM a;
WITH TICKETS SELECT a.location_id, a.n - coalesce((SELECT n FROM v WHERE v.location_id = a.location_id), 0) FROM a;
WITH a AS (SELECT location_id, count(*) n FROM stg_orders GROUP BY 1), v AS (SELECT location_id, count_if(status = 'voided') n FROM stg_orders GROUP BY 1) SELECT location_id, a.n - v.n FROM a JOIN v USING (location_id);
WITH a AS (SELECT location_id, count(*) n FROM stg_orders GROUP BY 1), v AS (SELECT location_id, status, count(*) n FROM stg_orders GROUP BY 1, 2) SELECT a.location_id, a.n - coalesce(v.n, 0) FROM a LEFT JOIN v ON v.location_id = a.location_id AND v.status = 'voided';
WITH a AS (SELECT location_id, count(*) n FROM stg_orders GROUP BY 1), v AS (SELECT location_id, order_date, count(*) n FROM stg_orders WHERE status = 'voided' GROUP BY 1, 2) SELECT location_id, a.n - coalesce(v.n, 0) FROM a LEFT JOIN v USING (location_id);
SELECT location_id, count(*) - (SELECT count(*) FROM stg_orders v WHERE v.location_id = o.location_id AND v.status = 'voided') FROM stg_orders o GROUP BY 1;
SELECT location_id, count(*) FROM stg_orders WHERE LIVE;
SELECT location_id, count(*) FROM stg_orders WHERE LIVE GROUP BY status;
SELECT location_id, count(*) FROM stg_orders WHERE LIVE GROUP BY 1 ORDER BY order_date;
SELECT location_id, count(*) AS subtotal FROM stg_orders WHERE LIVE GROUP BY 1 HAVING subtotal > 0;
SELECT location_id, count(*) FROM stg_orders WHERE LIVE GROUP BY 1 QUALIFY rank() OVER (ORDER BY subtotal) > 0;
SELECT DISTINCT location_id, count(*) OVER (PARTITION BY location_id) FROM stg_orders WHERE LIVE;
SELECT location_id, sum(n) FROM (SELECT location_id, 1 n FROM stg_orders UNION ALL SELECT location_id, 1 FROM stg_orders WHERE status = 'voided') GROUP BY 1;

-- Net sales
SELECT sum(subtotal - refund_amount) FROM stg_orders WHERE status IN ('closed', 'open');
SELECT sum(subtotal) - sum(refund_amount) FROM stg_orders WHERE LIVE;
SELECT sum(NET) - sum(refund_amount) FROM stg_orders WHERE LIVE;
SELECT sum(NET - refund_amount) FROM stg_orders WHERE LIVE;
SELECT sum(net_sales) FROM marts.fct_orders;
SELECT sum(f.net_sales - o.refund_amount) FROM marts.fct_orders f JOIN stg_orders o USING (order_id);
SELECT sum(NET) + sum(refund_amount) FROM stg_orders WHERE LIVE;
SELECT sum(subtotal) FILTER (LIVE) - sum(refund_amount) FROM stg_orders;
SELECT sum(CASE WHEN refund_amount > 0 THEN subtotal - refund_amount ELSE subtotal END) FROM stg_orders WHERE LIVE;
SELECT sum(coalesce(subtotal - refund_amount, subtotal)) FROM stg_orders WHERE LIVE;
SELECT sum(coalesce(subtotal, 0) - coalesce(refund_amount, 0)) FROM stg_orders WHERE LIVE;
SELECT sum(CASE WHEN refund_amount > 0 THEN 0 ELSE subtotal END) + sum(NET) FILTER (refund_amount > 0) FROM stg_orders WHERE LIVE;
SELECT sum(NET) - sum(NET) FILTER (status = 'voided') FROM stg_orders;
SELECT sum(subtotal) - sum(subtotal) FILTER (status = 'voided') - sum(refund_amount) FILTER (LIVE) FROM stg_orders;
SELECT sum(subtotal) - (sum(refund_amount) FILTER (LIVE) + sum(subtotal) FILTER (status = 'voided')) FROM stg_orders;
SELECT sum(subtotal) - sum(refund_amount) - sum(subtotal) FILTER (status = 'voided') FROM stg_orders;
SELECT sum(NET) - sum(subtotal) FILTER (status = 'voided') FROM stg_orders;
SELECT list_sum(list(subtotal)) FROM stg_orders WHERE LIVE;
SELECT list_sum(list(NET)) FROM stg_orders WHERE LIVE;
SELECT list_sum(list(NET)) FROM stg_orders;
SELECT list_sum(list_filter(list(subtotal), lambda x: x > 0)) FROM stg_orders WHERE LIVE;
SELECT list_sum(ARRAY(SELECT NET FROM stg_orders));
SELECT list_sum(ARRAY(SELECT NET FROM stg_orders WHERE LIVE));
SELECT sum(list_sum([subtotal, refund_amount])) FROM stg_orders WHERE LIVE;
SELECT sum(list_sum([subtotal, -refund_amount])) FROM stg_orders WHERE LIVE;
SELECT sum(t.amount) FROM (SELECT {'amount': subtotal} t FROM stg_orders WHERE LIVE);
SELECT all_sub - all_ref FROM (SELECT sum(COLUMNS('^(sub|ref)')) AS "all_\1" FROM stg_orders WHERE LIVE);
SELECT list(subtotal ORDER BY order_id).list_sum() FROM stg_orders WHERE LIVE;
SELECT list_aggregate(array_agg(NET), 'sum') FROM stg_orders JOIN raw.pos_order_items USING (order_id) WHERE LIVE;
WITH l AS (SELECT list(subtotal) amounts FROM stg_orders WHERE LIVE) SELECT list_sum(amounts) FROM l;
SELECT sum(x) FROM (SELECT unnest(list(subtotal)) x FROM stg_orders WHERE LIVE);
SELECT sum(COLUMNS('subtotal')) FROM stg_orders WHERE LIVE;
SELECT sum(COLUMNS(c -> c LIKE 'sub%')) FROM stg_orders WHERE LIVE;
SELECT sum(COLUMNS('sales')) FROM stg_orders WHERE LIVE;
SELECT subtotal - refund_amount FROM (SELECT sum(COLUMNS('subtotal|refund.*')) FROM stg_orders WHERE LIVE);
SELECT sum(subtotal) FROM (SELECT COLUMNS(* EXCLUDE (order_id)) FROM stg_orders) WHERE LIVE;
SELECT sum(NET) FROM (SELECT * SIMILAR TO 's.*|ref.*' FROM stg_orders) WHERE LIVE;
SELECT sum(t) FROM (SELECT order_id, max(subtotal) t FROM stg_orders LEFT JOIN raw.pos_order_items USING (order_id) WHERE LIVE GROUP BY 1);
SELECT sum(t - r) FROM (SELECT order_id, any_value(subtotal) t, max(refund_amount) r FROM stg_orders LEFT JOIN raw.pos_order_items USING (order_id) WHERE LIVE GROUP BY 1);
SELECT sum(DISTINCT NET) FROM stg_orders LEFT JOIN raw.pos_order_items USING (order_id) WHERE LIVE;
SELECT avg(NET) * count(*) FROM stg_orders WHERE LIVE;
SELECT sum(NET) FROM stg_orders o JOIN stg_staff_shifts s ON s.location_id = o.location_id AND s.shift_date = o.order_date WHERE LIVE;
WITH s AS (SELECT location_id, sum(subtotal) t FROM stg_orders WHERE LIVE GROUP BY 1), r AS (SELECT location_id, sum(refund_amount) t FROM stg_orders WHERE LIVE AND refund_amount > 0 GROUP BY 1) SELECT sum(s.t - coalesce(r.t, 0)) FROM s LEFT JOIN r USING (location_id);
WITH s AS (SELECT sum(subtotal) t FROM stg_orders WHERE LIVE), r AS (SELECT sum(refund_amount) t FROM stg_orders WHERE LIVE AND fulfillment_type = 'delivery') SELECT s.t - r.t FROM s, r;
SELECT sum(x) FROM (SELECT subtotal x FROM stg_orders WHERE LIVE UNION ALL SELECT -refund_amount FROM stg_orders WHERE LIVE AND refund_amount <> 0);
SELECT sum(x) FROM (SELECT NET x FROM stg_orders WHERE LIVE UNION ALL SELECT -refund_amount FROM stg_orders WHERE LIVE);
SELECT sum(x) FROM (SELECT NET x FROM stg_orders UNION ALL SELECT -(NET) FROM stg_orders WHERE status = 'voided') WHERE x > 0;
SELECT max(running) FROM (SELECT sum(sum(NET)) OVER (ORDER BY order_date) running FROM stg_orders WHERE LIVE GROUP BY order_date);
SELECT max(running) FROM (SELECT sum(NET) OVER (ORDER BY order_date) running FROM stg_orders WHERE LIVE GROUP BY order_date);

-- Net sales of deliveries
SELECT sum(NET) FROM stg_orders WHERE LIVE AND fulfillment_type = 'delivery';
SELECT sum(subtotal) FILTER (fulfillment_type = 'delivery') - sum(refund_amount) FROM stg_orders WHERE LIVE;
SELECT (SELECT sum(subtotal) FROM stg_orders WHERE LIVE AND fulfillment_type = 'delivery') - (SELECT sum(refund_amount) FROM stg_orders WHERE LIVE);
SELECT sum(NET) FROM stg_orders JOIN stg_delivery_payouts USING (order_id) WHERE LIVE;
SELECT sum(NET) FROM stg_orders o JOIN stg_delivery_payouts p ON p.payout_id = o.order_id WHERE LIVE;
SELECT sum(o.subtotal) - sum(r.refund_amount) FROM stg_orders o LEFT JOIN (FROM stg_orders WHERE refund_amount > 0) r USING (order_id) WHERE o.LIVE AND o.fulfillment_type = 'delivery';
WITH s AS (SELECT fulfillment_type, sum(subtotal) t FROM stg_orders WHERE LIVE AND fulfillment_type = 'delivery' GROUP BY 1), r AS (SELECT fulfillment_type, sum(refund_amount) t FROM stg_orders WHERE LIVE GROUP BY 1) SELECT s.t - r.t FROM s JOIN r USING (fulfillment_type);
SELECT (SELECT sum(NET) FROM stg_orders WHERE fulfillment_type = 'delivery') - (SELECT sum(NET) FROM stg_orders WHERE status = 'voided');

-- Net sales by city and week
SELECT city, date_trunc('week', order_date)::date, sum(NET) FROM stg_orders JOIN dim_location USING (location_id) WHERE LIVE GROUP BY ALL;
SELECT l.city, date_trunc('week', o.order_date)::date AS week, round(sum(o.subtotal) - sum(o.refund_amount), 2) AS net FROM staging.stg_orders AS o INNER JOIN marts.dim_location AS l ON o.location_id = l.location_id WHERE o.status NOT ILIKE '%void%' GROUP BY l.city, week ORDER BY net DESC;
SELECT city, (date_trunc('week', order_date + 1) - INTERVAL 1 DAY)::date, sum(NET) FROM stg_orders JOIN dim_location USING (location_id) WHERE LIVE GROUP BY 1, 2;
SELECT city, order_date, sum(NET) FROM stg_orders JOIN dim_location USING (location_id) WHERE LIVE GROUP BY 1, date_trunc('week', order_date);
SELECT city, date_trunc('week', order_date)::date, sum(NET) FROM stg_orders JOIN dim_location l USING (location_id) WHERE LIVE GROUP BY l.location_id, 2;
WITH a AS (SELECT city, date_trunc('week', order_date)::date w, sum(NET) t FROM stg_orders JOIN dim_location USING (location_id) GROUP BY 1, 2), v AS (SELECT city, date_trunc('week', order_date)::date w, sum(NET) t FROM dim_location JOIN stg_orders USING (location_id) WHERE status = 'voided' GROUP BY 1, 2) SELECT a.city, a.w, a.t - coalesce(v.t, 0) FROM a LEFT JOIN v ON v.city = a.city AND v.w = a.w;
WITH a AS (SELECT city, date_trunc('week', order_date)::date w, sum(NET) t FROM stg_orders JOIN dim_location USING (location_id) GROUP BY 1, 2), v AS (SELECT city, sum(NET) t FROM stg_orders JOIN dim_location USING (location_id) WHERE status = 'voided' GROUP BY 1) SELECT a.city, a.w, a.t - coalesce(v.t, 0) FROM a LEFT JOIN v USING (city);

-- The labour cost ratio of active locations
SELECT location_id, (SELECT sum(wages) FROM stg_staff_shifts s WHERE s.location_id = o.location_id) / sum(NET) FROM stg_orders o WHERE LIVE AND location_id < 4 GROUP BY 1;
WITH active AS (SELECT DISTINCT location_id FROM stg_orders WHERE order_date >= current_date - INTERVAL '30 days'), sales AS (SELECT location_id, sum(NET) net FROM stg_orders WHERE LIVE GROUP BY 1), labour AS (SELECT location_id, sum(wages) cost FROM stg_staff_shifts GROUP BY 1) SELECT location_id, cost / nullif(net, 0) FROM active JOIN sales USING (location_id) JOIN labour USING (location_id);
WITH sales AS (SELECT location_id, sum(NET) net FROM stg_orders WHERE LIVE GROUP BY 1 HAVING max(order_date) >= current_date - 30) SELECT location_id, sum(wages) / max(net) FROM stg_staff_shifts JOIN sales USING (location_id) GROUP BY 1;
WITH sales AS (SELECT location_id, sum(NET) net FROM stg_orders WHERE LIVE GROUP BY 1 HAVING max(order_date) >= current_date - 30) SELECT location_id, sum(wages) / sum(net) FROM stg_staff_shifts JOIN sales USING (location_id) GROUP BY 1;
WITH sales AS (SELECT location_id, sum(NET) net FROM stg_orders WHERE LIVE GROUP BY 1 HAVING max(order_date) >= current_date - 30) SELECT location_id, sum(wages) / net FROM stg_staff_shifts JOIN sales USING (location_id) GROUP BY 1;
WITH sales AS (SELECT location_id, sum(NET) net FROM stg_orders WHERE LIVE GROUP BY 1 HAVING max(order_date) >= current_date - 30) SELECT location_id, sum(wages) / net FROM stg_staff_shifts JOIN sales USING (location_id) GROUP BY 1, net;
SELECT location_id, sum(cost) / sum(net) FROM (SELECT location_id, NET net, 0 AS cost FROM stg_orders WHERE LIVE UNION ALL SELECT location_id, 0, wages FROM stg_staff_shifts) WHERE location_id IN (SELECT location_id FROM stg_orders WHERE order_date >= current_date - 30) GROUP BY 1;
SELECT l.location_id, sum(wages) / sum(NET) FROM dim_location l JOIN stg_orders o USING (location_id) JOIN stg_staff_shifts s USING (location_id) WHERE LIVE AND is_active GROUP BY 1;
WITH sales AS (SELECT location_id, sum(NET) net FROM stg_orders WHERE LIVE GROUP BY 1), last_seen AS (SELECT location_id, max(order_date) AS day FROM stg_orders GROUP BY 1) SELECT location_id, sum(wages) / any_value(net) FROM stg_staff_shifts JOIN sales USING (location_id) JOIN last_seen USING (location_id) WHERE day >= current_date - 30 GROUP BY 1;

-- The seats of active locations
SELECT sum(seats) FROM dim_location WHERE location_id < 4;
SELECT sum(seats) FROM dim_location l WHERE EXISTS (FROM stg_orders o WHERE o.location_id = l.location_id AND order_date >= current_date - 30);
SELECT sum(seats) FROM dim_location JOIN stg_orders USING (location_id) WHERE order_date >= current_date - 30 AND LIVE;
SELECT sum(seats) FROM dim_location WHERE location_id IN (SELECT location_id FROM stg_orders GROUP BY 1 HAVING max(order_date) >= current_date - 30);

-- Voided tickets, for which a measure waives the rule
SELECT count(CASE WHEN status = 'voided' THEN 1 END) AS voided_orders FROM stg_orders;
SELECT count(*) AS voided_orders FROM stg_orders WHERE status = 'voided';
SELECT count(*) FILTER (status = 'voided') AS voided_orders FROM stg_orders;
SELECT sum(CASE WHEN status = 'voided' THEN 1 ELSE 0 END) AS voided_orders FROM stg_orders;
SELECT count(status) AS voided_orders FROM stg_orders;
