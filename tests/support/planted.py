"""A secret for each kind of credential, a project that uses them all, and the search for them."""

import hashlib
import json
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote

AUTH = {
    "in_query": {"type": "api_key", "key_param": "key"},
    "in_header": {"type": "api_key", "key_header": "X-Api-Key"},
    "bearer": {"type": "bearer"},
    "basic": {"type": "basic", "username": "ann"},
    "oauth": {"type": "oauth2", "client_id": "us"},
    "oauth_body": {"type": "oauth2", "client_id": "us", "client_auth": "body"},
}
# The servers must be seen to get these. The rest go to PostgreSQL, or are refused before they are sent.
SENT = [*AUTH, "access", "agent", "stored", "model", "model_url", "embedding_url", "webhook", "webhook_path"]
SENT += ["slack", "pagerduty", "email", "heartbeat", "proxy", "searxng", "teams", "neo4j"]
KINDS = [*SENT, "refresh", "embedding", "signing", "redis", "state", "warehouse", "wrong", "user"]
# Searching for the core finds a secret in any escaping, which changes only the signs around it.
CORES = {kind: hashlib.sha256(kind.encode()).hexdigest()[:18] for kind in KINDS}
_PLAIN = ("slack", "pagerduty", "teams", "webhook_path", "heartbeat")
SECRETS = {kind: core if kind in _PLAIN else f"p+/&<{core}>=@" for kind, core in CORES.items()}
IN_URL = {kind: quote(secret, safe="") for kind, secret in SECRETS.items()}
VARIABLES = {f"PLANTED_{kind.upper()}": secret for kind, secret in SECRETS.items()}
VARIABLES["OPENAI_API_KEY"] = SECRETS["model"]
STEPS = [
    {"name": name, "action": "call_connector", "connector": name, "endpoint": "rows", "on_failure": "continue"}
    for name in (*AUTH, "stored")
]


def files(host, mail_port, teams, neo4j):
    """By path. Only `weirkeep.yaml` holds secrets, as a careless one would."""
    settings = {
        "model": {"name": "m", "base_url": f"http://{host}/v1", "retries": 0},
        "semantic": {
            "embeddings": {
                "model": "e",
                "base_url": f"http://me:{IN_URL['embedding_url']}@{host}/v1",
                "api_key_env": "PLANTED_EMBEDDING",
            }
        },
        "alerts": [
            {
                "webhook": f"http://me:${{PLANTED_WEBHOOK}}@{host}/{SECRETS['webhook_path']}",
                "secret_env": "PLANTED_SIGNING",
            },
            {"slack": "slack://T000/B000/${PLANTED_SLACK}"},
            {"teams": f"workflows://{teams}/flow/${{PLANTED_TEAMS}}"},
            {"pagerduty": "${PLANTED_PAGERDUTY}"},
            {"email": f"mailto://me:${{PLANTED_EMAIL}}@127.0.0.1:{mail_port}?from=a@example.com&to=b@example.com"},
        ],
        "heartbeat": f"http://{host}/${{PLANTED_HEARTBEAT}}",
        "network": {
            "allow": ["127.0.0.1"],
            "proxy": f"http://me:${{PLANTED_PROXY}}@{host}",
            "searxng_url": f"http://me:${{PLANTED_SEARXNG}}@{host}",
        },
        "graph": {"neo4j": {"url": f"bolt://{neo4j}", "password_env": "PLANTED_NEO4J"}},
    }
    summary = {
        "name": "sum",
        "action": "llm_analyze",
        "prompt": "Sum up.",
        "data": "{bearer.results}",
        "on_failure": "continue",
    }
    search = {"name": "find", "action": "search_web", "query": "weirs", "on_failure": "continue"}
    agent = {"data_sources": ["bearer"], "playbook": {"steps": [STEPS[2] | {"on_failure": "stop"}]}}
    written = {"weirkeep.yaml": settings, "agents/clerk.yaml": agent}
    written["playbooks/every.yaml"] = {"schedule": "0 0 * * *", "steps": [*STEPS, summary, search]}
    for name, auth in (AUTH | {"stored": AUTH["bearer"]}).items():
        own = {"env_var": f"PLANTED_{name.upper()}"} if name in AUTH else {}
        own |= {"token_url": f"http://{host}/token"} if auth["type"] == "oauth2" else {}
        connection = {"base_url": f"http://{host}", "retries": 0, "auth": auth | own}
        endpoints = {"rows": {"path": "/rows", "results_path": "results"}}
        written[f"connectors/{name}.yaml"] = {
            "id": name,
            "type": "rest_api",
            "connection": connection,
            "endpoints": endpoints,
        }
    return {path: json.dumps(content) for path, content in written.items()}


def leaks(places, cores):
    """Each secret that is in one of the places, with the text around it."""
    spellings = [(kind, spelling) for kind, core in cores.items() for spelling in _spellings(core.encode())]
    texts = {place: text if isinstance(text, bytes) else text.encode() for place, text in places.items()}
    return {
        (kind, place): text[max(0, at - 100) : at + 40]
        for place, text in texts.items()
        for kind, spelling in spellings
        if (at := text.find(spelling)) >= 0
    }


def _spellings(core):
    """In base64 it reads differently at each of three positions."""
    whole = [core[start:][: (len(core) - start) // 3 * 3] for start in range(3)]
    return {core, *map(b64encode, whole), *map(urlsafe_b64encode, whole)}
