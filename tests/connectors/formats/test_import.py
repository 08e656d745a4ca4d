import copy
import json
import random

import pytest
import yaml

from tests.support.api_server import ALLOW_LOOPBACK
from weirkeep.app.connectors.editing import save_connector
from weirkeep.app.connectors.importing import draft_connector
from weirkeep.connectors.definition.reading import parse_connector
from weirkeep.connectors.openapi.draft import draft_from_openapi
from weirkeep.core.actors import Access, Actor
from weirkeep.core.errors import ForbiddenError, InvalidInputError

OPENAPI = """
openapi: 3.1.0
info: {title: Parts Shop, version: 1.10}
servers: [{url: "https://{region}.example.org/v1", variables: {region: {default: eu}}}]
security: [{key: []}]
paths:
  /parts:
    get:
      operationId: listParts
      summary: "Parts: all of them"
      tags: [parts]
      parameters:
        - {name: page, in: query, schema: {type: integer, minimum: 0}}
        - {name: country, in: query, schema: {type: string, enum: [NO, SE, "010"], default: SE}}
        - {name: partIds, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: filter, in: query, style: deepObject, schema: {properties: {since: {type: string, format: date}}}}
        - {name: session, in: cookie, schema: {type: string}}
        - {name: X-Api-Key, in: header, schema: {type: string}}
        - $ref: "other.yaml#/Sort"
      responses:
        200: {content: {application/json: {schema: {properties: {
          total: {type: integer}, parts: {type: array, items: {$ref: "#/components/schemas/Part"}}}}}}}
    post:
      operationId: createPart
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Part"}}}}
      responses: {201: {description: Made}}
  /parts/{partId}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      responses: {200: {content: {application/json: {schema: {$ref: "#/components/schemas/Part"}}}}}
  /report:
    get: {operationId: report, responses: {200: {content: {text/csv: {}}}}}
components:
  securitySchemes: {key: {type: apiKey, in: header, name: X-Api-Key}}
  parameters: {Id: {name: partId, in: path, required: true, example: "007", schema: {type: string}}}
  schemas:
    Part:
      allOf:
        - {properties: {id: {type: string, readOnly: true}, name: {type: string}}, required: [name]}
        - properties:
            weight: {anyOf: [{type: number}, {type: "null"}]}
            items: {type: array, items: {$ref: "#/components/schemas/Part"}}
"""
SWAGGER = {
    "swagger": "2.0",
    "info": {"title": "3 Rivers"},
    "host": "example.org",
    "basePath": "/api",
    "securityDefinitions": {"app": {"type": "oauth2", "flow": "application", "tokenUrl": "/token"}},
    "security": [{"app": ["read"]}],
    "paths": {
        "/gauges": {
            "get": {
                "parameters": [{"name": "ids", "in": "query", "type": "array", "collectionFormat": "pipes"}],
                "responses": {"200": {"schema": {"type": "array"}}},
            },
            "post": {"parameters": [{"name": "level", "in": "formData", "type": "number", "required": True}]},
            "put": {"parameters": [{"name": "body", "in": "body", "schema": {"$ref": "#/definitions/Gauge"}}]},
        }
    },
    "definitions": {"Gauge": {"properties": {"gaugeName": {"type": "string"}}}},
}


def drafted(text, **options):
    draft = draft_from_openapi(text if isinstance(text, str) else json.dumps(text), "api.yaml", **options)
    return draft, parse_connector(draft.yaml, "draft")


def sent(connector, name):
    endpoint = connector.endpoints[name]
    return [(each.name, each.sent_name, each.type, connector.place_of(endpoint, each)) for each in endpoint.parameters]


def test_openapi_3():
    draft, connector = drafted(OPENAPI)
    connection = connector.connection
    assert (draft.id, connection.base_url) == ("parts-shop", "https://eu.example.org/v1")
    assert (connection.auth.key_header, connection.auth.env_var) == ("X-Api-Key", "PARTS_SHOP_API_KEY")
    paths = {name: (each.path, each.records_path) for name, each in connector.endpoints.items()}
    assert paths == {
        "list_parts": ("/parts", "parts"),
        "create_part": ("/parts", None),
        "get_parts_part_id": ("/parts/{part_id}", "$"),
    }
    assert sent(connector, "list_parts") == [
        ("country", "country", "string", "query"),
        ("part_ids", "partIds", "array", "query"),
        ("filter_since", "filter[since]", "date", "query"),
    ]
    assert connector.endpoints["list_parts"].parameters[0].enum == ("NO", "SE", "010")
    assert [(name, kind) for name, _, kind, _ in sent(connector, "create_part")] == [
        ("name", "string"),
        ("weight", "number"),
        ("items", "array"),
    ]


def test_guesses_and_losses_are_listed_and_written_into_the_draft():
    draft, _ = drafted(OPENAPI)
    for words in ("other.yaml#/Sort", "'session' was left out", "pagination by page, counted from 0, is a guess"):
        assert words in " ".join(draft.notes) and words in draft.yaml
    assert "report: it was left out, since it answers with text/csv. A file_parser may read that." in draft.notes


def test_swagger_2():
    draft, connector = drafted(SWAGGER)
    auth = connector.connection.auth
    assert (connector.connection.base_url, auth.token_url) == ("https://example.org/api", "https://example.org/token")
    assert (auth.scopes, auth.env_var) == (("read",), "_3_RIVERS_CLIENT_SECRET")
    assert "Fill in connection.auth.client_id." in draft.notes
    assert connector.endpoints["get_gauges"].parameters[0].separator == "|"
    assert sent(connector, "post_gauges") == [("level", "level", "number", "form")]
    assert sent(connector, "put_gauges") == [("gauge_name", "gaugeName", "string", "body")]


@pytest.mark.parametrize(
    ("parameter", "beside", "kind", "note"),
    [
        ("pageToken", {"nextPageToken": {"type": "string"}}, "cursor", "is a guess"),
        ("q", {"links": {"properties": {"next": {"type": "string"}}}}, "next_url", "is a guess"),
        ("offset", {"next_cursor": {"type": "string"}}, "offset", "is a guess"),
        ("starting_after", {}, "none", "only the first is read"),
    ],
)
def test_pagination_is_never_guessed_in_silence(parameter, beside, kind, note):
    document = copy.deepcopy(SWAGGER)
    answer = {"200": {"schema": {"properties": {"data": {"type": "array"}, **beside}}}}
    document["paths"] = {"/a": {"get": {"parameters": [{"name": parameter, "in": "query"}], "responses": answer}}}
    draft, connector = drafted(document)
    assert connector.endpoints["get_a"].pagination.type == kind and note in draft.notes[-1]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", {}, "is empty"),
        ("<html><title>Swagger UI</title>", {}, "HTML page"),
        ("a: [", {}, "a bracket is never closed"),
        (json.dumps(SWAGGER)[:-9], {}, "cut short"),
        ("- " * 1000, {}, "nested too deeply"),
        ("a:\n\tb: c", {}, "line 2: there is a tab"),
        ("```yaml\na: b", {}, "code fence"),
        ("a: b", {}, "not an OpenAPI 3 or Swagger 2"),
        ("openapi: 3.0.0", {}, "has no operations"),
        ("openapi: 3.0.0\nservers: [{url: /v1}]\npaths: {/a: {get: {}}}", {}, "--base-url, ending in /v1"),
        (OPENAPI, {"only": ["x*"]}, "Its operations are list_parts"),
        (OPENAPI, {"name": "../x"}, "Check --id"),
    ],
    ids=range(12),
)
def test_refusals(text, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        drafted(text, **options)


def test_a_damaged_document_gives_a_draft_that_loads_or_a_refusal():
    chance, loaded = random.Random(5), 0
    odd = [None, 1, "x\n# y: {", [], [None], {}, True, {"$ref": "#/paths"}, {"$ref": "#/components/schemas/Part"}]
    originals = [json.dumps(yaml.safe_load(OPENAPI)), json.dumps(SWAGGER)]
    for _ in range(60):
        places = [document := json.loads(chance.choice(originals))]
        for place in places:
            places += [
                each for each in (place.values() if isinstance(place, dict) else place) if type(each) in (dict, list)
            ]
        for place in chance.sample([each for each in places if each], 3):
            place[chance.choice(list(place) if isinstance(place, dict) else range(len(place)))] = chance.choice(odd)
        try:
            draft = draft_from_openapi(json.dumps(document), "api.json")
        except InvalidInputError:
            continue
        loaded += list(parse_connector(draft.yaml, "draft").endpoints) == draft.endpoints
    assert loaded > 30


def test_an_editor_can_save_a_draft(desk):
    editor = Actor("editor", Access.EDITOR)
    draft = draft_connector(desk.project, editor, OPENAPI, only=["parts"])
    assert [each.name for each in save_connector(desk.project, editor, draft.yaml).endpoints] == ["list_parts"]
    with pytest.raises(ForbiddenError):
        draft_connector(desk.project, Actor("viewer", Access.VIEWER), OPENAPI)


def test_from_a_url_to_a_call(cli, site, tmp_path, monkeypatch):
    (tmp_path / "weirkeep.yaml").write_text(ALLOW_LOOPBACK)
    monkeypatch.setenv("SHOP_API_KEY", "key-1234")
    site.on("/openapi.yaml", OPENAPI.replace("https://{region}.example.org", "").encode())
    site.on("/v1/parts", lambda request: {"parts": [{"id": request.query["page"]}] * (request.query["page"] < "2")})
    command = ("connector", "import", f"{site.url}/openapi.yaml", "--id", "shop")
    assert "id: shop" in cli(*command, "--dry-run").out and not (tmp_path / "connectors").exists()
    imported = cli(*command)
    assert "Wrote connectors/shop.yaml with 3 endpoints" in imported.out and "is a guess" in imported.err
    called = cli("connector", "call", "shop", "list_parts", "--param", "part_ids=1", "--param", "part_ids=2", "--json")
    assert called.json["results"] == [{"id": "0"}, {"id": "1"}]
    assert (site.requests[-1].query["partIds"], site.requests[-1].headers["X-Api-Key"]) == ("1,2", "key-1234")
    assert "already a connector shop" in cli(*command).err
