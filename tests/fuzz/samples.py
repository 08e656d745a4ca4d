"""Sound input for the parsers, written to touch each form that they read."""

EXPRESSIONS = [
    "a * (1.5 + {g.results[0].n}) % 7 >= -2 and not b in ['x', 3] or `odd name`.c is not null",
    "if(a > 1, round(a / 3, 2), left(upper('{b}y'), 1)) + len({g.results}) - sum([1, 2, '3'])",
    "days_between(d, add_days('2026-01-31', 30)) + year(date(d)) < abs(number('1e2'))",
    "replace(concat(b, text(g), trim(' a ')), 'x', '\\u0041') contains coalesce(null, 'A')",
    "avg(a, 2) == max({g.results.n}) && {g}.count != min(3, a) || starts_with(b, 'x') || d <= '2026-03-01T10:00+01:00'",
    "len(text(big)) + len({g}) > 1",
]
TEMPLATES = ["{g.results[0].n} of {g}.count, {{a}} and '{b}' in ({g.results.n})", "{g.results}[-1].n", "{big}"]
PATHS = ["g.results[0].n", "$.g.results[].n", "g.results[*].n[-1]", "g.rows.0"]
JSON = [
    '{"meta": [1, {"a": [true]}], "data": {"items": [{"id": 1, "a": "\\ud83d\\ude00", "b": 1.5e3}, {"id": null}]}}',
    '{"data": [{"items": [1, 12345678901234567890.0]}, {"items": []}]}\n',
]
XML = [
    '<?xml version="1.0" encoding="UTF-8"?>\n<orders xmlns:x="u"><order id="1"><line n="2"><sku>A &amp; B</sku>'
    "<x:net>1.5</x:net><sku><![CDATA[<b>]]></sku></line><!-- c --><line>&#233;<b/></line></order></orders>"
]
XML_PATHS = ["sku | x:net", "/orders/order/@id", "@n", "./sku/text()", "../@id"]
FEEDS = [
    '<rss version="2.0"><channel><title>A &nbsp;& B</title><item><title>One</title><link>/a?b=1</link><guid>1</guid>'
    "<pubDate>Tue, 03 Mar 2026 10:00:00 EST</pubDate><description>&lt;p&gt;Hi&lt;/p&gt;</description>"
    '<enclosure url="http://[::1]/a"/></item></channel></rss>',
    '<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/b/"><link rel="next" href="2"/><entry><id>1</id>'
    '<updated>2026-03-03T10:00:00+01:00</updated><author><name>A</name></author><category term="a"/>'
    '<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>Hi</p></div></content></entry></feed>',
]
PAGES = [
    '<html><head><meta charset="utf-8"><title>A</title></head><body><pre>a\nb</pre><table><thead><tr>'
    "<th rowspan=2>Name</th><th colspan=2>2024</th></tr><tr><th>In</th><th>Out</th></tr></thead><tr><td><a href=a>A</a>"
    "</td><td>1</td><td hidden>2</td></tr><tr><td colspan=3>More</td></tr></table></body></html>"
]
CSV = [
    "timestamp,value\n2026-03-01 10:00,1.5\n2026-03-02 10:00,\n2026-03-03 10:00,3\n",
    'sep=;\nReport\n\nDate;Time;"Net; sales"\n31.01.2026;10:00;"1.234,5"\n01.02.2026;11:00;(7,50)\nTotal;;1.227\n',
    "| day | n |\n|---|---|\n| 3 March 2026 | $1,200.00 |\n| 4 March 2026 | N/A |\n(2 rows)\n",
    "1772359200\t5\n1772445600\t6\n",
]
DATES = [
    *("2026-03-01T10:00:00.123+01:00|2026-03-02T10:00:00Z", "31/01/2026 1:05 PM|01/02/26 12:00 AM", "46082|46083.5"),
    *("Tue, 3rd March 2026 10:00 EST", "Mar 3, 2026|Apr 4, 2026", "2026-W09-1", "Q1 2026|2026-Q2", "2026-03|2026-04"),
    *("20260301|20260302", "1772359200000|1772445600000", "2026\u5e743\u67081\u65e5", "2025|2026", "03/2026"),
]
NUMBERS = ["1.234,5|(7,50)|N/A", "$1,200.00|-$3", "12 345,6 \u20ac|1,5 \u20ac", "1.5e-3|+.5|7-", "12%|1'000.5%"]
NAMES = ["Dr. Ana-Maria de la Cruz Jr., Ph.D.", "O'HARE, J. R. (Bob) III", "The 3rd St. Deli & Co., L.L.C. d/b/a ABC"]
URLS = [
    "sqlite:///" + "a" * 300,
    "postgresql://ann:p%40ss@db.example.org:5432/shop?sslmode=require&password=${PW}",
    "duckdb:///~a/b.duckdb",
]
MARKDOWN = [
    "# A\n\n1. *b* **c** `d` [e](https://example.org) ![f](data:image/png;base64,AA==)\n   - g\n\n> h <b>i</b>\n\n"
    "| j | k |\n|---|--:|\n| 1 | 2 |\n\n```sql\nl\n```\n---\n"
]
SCRIPTS = [
    "create or replace view s.v (x, y) as with recursive t as (select a, b from u union all select a, 1 from t) "
    "select * exclude (b), sum(a) over (partition by b) from t join w using (a); alter table v rename to z;",
    "merge into a using (select * from b) s on a.k = s.k when matched then update set x = s.x "
    "when not matched then insert (k, x) values (s.k, s.x); update a set x = b.y from b where a.k = b.k;",
    "create procedure p() language plpgsql as $$ begin insert into a (x) select y from b, unnest(b.c) d; end $$;",
    "create table p as select columns('a.*') from t pivot (sum(a) for b in ('x', 'y')); drop table if exists t;",
]
QUERIES = [
    "net_sales avg_order_value|metric_time__week locations__city|status = 'closed' and covers>2|2026-01-31|-net_sales",
    "order_count|orders__status|{{ TimeDimension('metric_time', 'month') }} >= '2026-01-01'|2026-03-01T10:00|",
    "|locations__city|{{ Metric('order_count', group_by=['locations']) }} > 1||",
]
QUESTIONS = [
    *("revenue by city last 3 months", "top 5 locations by order count in March 2026", "and for delivery?"),
    *("net sales between 1 May 2026 and 2026-06-03 per week", "cover count in Q2 2026 where city is Leeds"),
    *("how many tickets yesterday", "labor cost ratio since 2025, excluding York", "revenue 2 weeks ago by channel"),
]
PERIODS = [
    *("what did you do in the last 3 days?", "did your last run fail on 3 March 2026", "what did you find 2 weeks ago"),
    *("since 2026-03-01", "between March 3 and March 5", "what happened last Tuesday about Leeds", "in May 2025"),
]
REQUESTS = [
    "top 5 orders of Larkspur Deli over $1,200.50 since 3 March 2026",
    'buyer: "O\'Hare", floor=2.5k, tags a, b and c, from 2026-01-31 until yesterday',
    "at least 3 million in the last 30 days",
    "between 01/02/2026 and March 5, in 2025, 2 weeks ago",
]
WISHES = [
    "every Monday and Friday at 7:30 pm Europe/Oslo fetch gifts over $5,000 and save them as a PDF; call it Gifts",
    "stop sending to chat, set the floor to 30, and run it every 15 minutes; the api key is abc123DEF456ghi789",
    "on the 3rd of each month at noon, watch for new filings and add the field city from address.city",
]
MENTIONS = [
    "@clerk Larkspur Deli over 30",
    "orders of Quayside",
    "@ann/clerk: what did you do in the last 3 days?",
    "again",
]
PLAYBOOKS = [
    """
inputs: {floor: {type: number, default: 3}, since: {type: date, default: '{30_days_ago}'}}
timezone: Europe/Oslo
schedule: '0 7 * * 1-5'
steps:
  - {name: fetch, action: call_connector, connector: shop, endpoint: orders, min_total: '{floor}', retries: 2}
  - name: shape
    action: transform_data
    input_key: fetch
    condition: '{fetch.count} > 0'
    operations: [{type: filter, expression: 'total > {floor}'}, {type: sort, by: total}]
  - {name: gate, step_type: approval, prompt: 'Keep {shape.count}?', preview_from: shape, timeout_minutes: 2h}
  - {name: each, action: call_connector, connector: shop, endpoint: echo, for_each: '{shape}', text: '{item.buyer}'}
output: {title: It, destinations: [{type: workspace_db, table_name: kept}]}
"""
]
