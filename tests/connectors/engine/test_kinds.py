"""The types `graphql`, `database` and `existing_tool`."""

import pytest
from graphql import build_schema, graphql_sync

from tests.support.watching import Watcher
from weirkeep.app.connectors.editing import save_connector
from weirkeep.app.connectors.library import BUILT_IN_TOOLS, MONITORING_TOOLS, SEMANTIC_TOOLS
from weirkeep.app.connectors.probing import send_probes
from weirkeep.app.connectors.sampling import introspect_connector, try_connector
from weirkeep.app.connectors.tools import connector_tools
from weirkeep.app.tools import tool_registry
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import ForbiddenError, InvalidInputError, WeirkeepError
from weirkeep.runtime.roles import ActionLevel

SCHEMA = build_schema("""
    type Item { id: Int!, price: Int }
    type Edge { node: Item! }
    type PageInfo { endCursor: String, hasNextPage: Boolean! }
    type Items { edges: [Edge!]!, pageInfo: PageInfo! }
    type Query { items(first: Int!, after: String): Items }
    type Mutation { empty: Boolean }
""")
QUERY = """query($first: Int!, $after: String) {
  items(first: $first, after: $after) { edges { node { id } } pageInfo { endCursor hasNextPage } } }"""
PAGED = {
    "parameters": [{"name": "first", "type": "integer", "default": 2}],
    "pagination": {
        "type": "cursor",
        "cursor_param": "after",
        "cursor_path": "items.pageInfo.endCursor",
        "has_more_path": "data.items.pageInfo.hasNextPage",
    },
}


@pytest.fixture
def graph(api):
    def items(_, first, after="0"):
        ids = range(5)[int(after) : int(after) + first]
        edges = [{"node": {"id": each, "price": "not a number"}} for each in ids]
        return {"edges": edges, "pageInfo": {"endCursor": str(ids.stop), "hasNextPage": ids.stop < 5}}

    def answer(request):
        sent = request.json
        return graphql_sync(SCHEMA, sent["query"], {"items": items}, variable_values=sent["variables"]).formatted

    api.on("/items", answer)


def test_graphql_is_paged_by_its_variables(source, api, graph):
    source.define(kind="graphql", query=QUERY, **PAGED)
    assert source.ids() == [0, 1, 2, 3, 4]
    assert api.requests[2].json["variables"] == {"first": 2, "after": "4"}


def test_graphql_without_pagination_says_that_there_is_more(source, graph):
    source.define(kind="graphql", query=QUERY, parameters=PAGED["parameters"])
    assert (source.ids(), source.call().has_more) == ([0, 1], True)


def test_errors_inside_a_200_fail_the_call_even_beside_data(source, graph):
    source.define(kind="graphql", query=QUERY.replace("{ id }", "{ id price }"), **PAGED)
    with pytest.raises(WeirkeepError, match=r"GraphQL errors.*cannot represent"):
        source.call()


def test_a_test_checks_the_query_against_the_introspected_schema(source, api, graph):
    source.define(kind="graphql", query=QUERY.replace("{ id }", "{ prise }"), **PAGED)
    assert "type Item {" in introspect_connector(source.project, COMMAND_LINE, "shop").text
    [trial] = try_connector(source.project, COMMAND_LINE, "shop").endpoints
    assert trial.status == "error" and "schema. Cannot query field 'prise'" in trial.message
    api.on("/items", {"errors": [{"message": "Introspection is off"}]}, {"data": {"items": [{"id": 1}]}})
    assert try_connector(source.project, COMMAND_LINE, "shop").passed


def test_a_mutation_writes_whatever_the_definition_says(source):
    source.define(kind="graphql", query="# query\nmutation { empty }", writes=False)
    assert [tool.effect for tool in connector_tools(source.project, COMMAND_LINE)] == ["apply"]


ODD = "O'Neil \\' OR 1=1 -- %s :low"
SQL = "SELECT * FROM gifts WHERE (:donor IS NULL OR donor = :donor) AND 0 -:low < id AND id IN (:ids) ORDER BY id DESC"
PARAMETERS = [
    {"name": "donor"},
    {"name": "low", "type": "integer", "default": 0},
    {"name": "ids", "type": "array", "items": "integer", "default": [1, 2, 3]},
]


def gifts(source, lab):
    lab.sql("CREATE TABLE gifts (id INT, donor TEXT, amount DECIMAL(9, 2), day DATE)")
    odd = ODD.replace("'", "''")
    lab.sql(f"INSERT INTO gifts VALUES (1, '{odd}', 2.5, '2026-03-01'), (2, '007', 3, NULL), (3, 'x', 1, NULL)")
    Watcher(source.project).connect(lab.url)


def test_a_database_is_read_with_values_that_stay_values(source, lab):
    gifts(source, lab)
    source.define({"database": "wh"}, "database", query=SQL, parameters=PARAMETERS)
    assert source.call({"donor": ODD}).results == [{"id": 1, "donor": ODD, "amount": 2.5, "day": "2026-03-01"}]
    assert (source.ids({"low": -1}), source.ids({"ids": [1, 3]}), source.ids({"ids": []})) == ([3, 2], [3, 1], [])
    assert [(each.count, each.has_more) for each in (source.call(limit=2), source.call(limit=3))] == [
        (2, True),
        (3, False),
    ]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("DELETE FROM gifts", "only reads"),
        ("SELECT 1; DROP TABLE gifts", "only reads"),
        ("SELECT * FROM gifts WHERE id = :nope", "no parameter"),
        ("SELECT id, id FROM gifts", "two columns named id"),
        ("SELECT * FROM gone", "refused its query.*gone"),
    ],
)
def test_a_query_that_cannot_be_run(source, lite, query, cause):
    gifts(source, lite)
    source.define({"database": "wh"}, "database", query=query)
    with pytest.raises(WeirkeepError, match=cause):
        source.call()


def test_rows_need_a_grant_from_author_and_caller(source, lite):
    gifts(source, lite)
    granted, plain = Actor("ada", Access.EDITOR, frozenset(["wh"])), Actor("bo", Access.EDITOR)
    text = source.text({"database": "wh"}, "database", query="SELECT id FROM gifts ORDER BY id LIMIT 2")
    with pytest.raises(InvalidInputError, match="bo may not read"):
        save_connector(source.project, plain, text)
    with pytest.raises(InvalidInputError, match=r"line 7: .*is refused"):
        save_connector(source.project, granted, text.replace("SELECT id", "DELETE"))
    save_connector(source.project, granted, text)
    assert source.ids(actor=granted) == [1, 2]
    with pytest.raises(ForbiddenError):
        source.call(actor=plain)
    assert connector_tools(source.project, plain) == []


def test_a_built_in_tool_is_wrapped(source, api):
    api.on("/page", "<title>Prices</title><p>Tea is dear.</p>")
    parameters = [{"name": "address", "sent_as": "url"}]
    source.define(
        kind="existing_tool", tool="fetch_page", parameters=parameters, response_mapping={"fields": {"id": "title"}}
    )
    assert source.ids({"address": f"{api.url}/page"}) == ["Prices"]
    source.define(kind="existing_tool", tool="fetch_pages")
    with pytest.raises(WeirkeepError, match="Did you mean 'fetch_page'"):
        source.call()


def test_one_registry_has_every_tool_of_an_actor(source):
    def names(actor):
        return {tool.name for tool in tool_registry(source.project, actor).available(ActionLevel.READ_ONLY)}

    source.define()
    source.define(name="clash", tool_name="query")
    assert names(COMMAND_LINE) == {*BUILT_IN_TOOLS, "shop_items"}
    assert names(Actor("vi", Access.VIEWER)) == {*SEMANTIC_TOOLS, *MONITORING_TOOLS}


def test_a_semantic_tool_reads_with_the_grants_of_its_caller(source, lite):
    gifts(source, lite)
    layer = "tables: [{name: gifts, table: main.gifts}]\nmeasures: [{name: first, table: gifts, sql: min(id)}]"
    source.write("semantic/gifts.yaml", f"connection: wh\n{layer}")
    granted, plain = Actor("ada", Access.EDITOR, frozenset(["wh"])), Actor("bo", Access.EDITOR)
    save_connector(source.project, plain, source.text(kind="existing_tool", tool="query", body={"metrics": ["first"]}))
    with pytest.raises(ForbiddenError):
        source.call(actor=plain)
    assert (send_probes(source.project, COMMAND_LINE), source.observations) == (0, [])
    assert source.call(actor=granted).results == [{"first": 1}]
