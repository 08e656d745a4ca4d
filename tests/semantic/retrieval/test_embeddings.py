"""Where vectors come from, their cache, and doing without them."""

import os
import subprocess
import sys
import zlib

import numpy as np
import pytest
import sqlalchemy as sa

from tests.support.model_server import KEY_VARIABLE, ModelServer, Response, fails
from tests.support.questioning import WITHOUT_GRANT
from tests.support.restaurant import ENTRIES, open_restaurant, write_entries
from weirkeep.app.semantic.layer import open_layer
from weirkeep.app.semantic.searching import context, refresh_index
from weirkeep.core.semantic_settings import EmbeddingSettings
from weirkeep.llm.embeddings import open_embedder
from weirkeep.store.tables.embeddings import embedded_texts


@pytest.fixture(autouse=True)
def switched_on(monkeypatch):
    monkeypatch.delenv("WEIRKEEP_EMBEDDINGS", raising=False)


def vectors(request):
    """At random for each text, except that "supper" means "dish"."""
    seeds = (zlib.crc32(text.replace("supper", "dish").encode()) for text in request.body["input"])
    rows = [np.random.default_rng(seed).normal(size=200).round(2).tolist() for seed in seeds]
    return Response({"data": [{"index": at, "embedding": row} for at, row in enumerate(rows)][::-1]})


def endpoint(server):
    return f"semantic:\n  embeddings: {{model: scripted, base_url: '{server.url}', api_key_env: {KEY_VARIABLE}}}"


@pytest.mark.parametrize("state", ["sqlite", "postgresql"])
def test_an_endpoint_is_asked_once_for_each_text(watcher_with, lite, state, request):
    environ = {"WEIRKEEP_DATABASE_URL": request.getfixturevalue("pg").url} if state == "postgresql" else {}

    def stored():
        with project.store.read() as transaction:
            return transaction.scalar(sa.select(sa.func.count()).select_from(embedded_texts))

    with ModelServer(then=vectors) as server:
        project = open_restaurant(watcher_with(endpoint(server), **environ), lite)
        first = refresh_index(project, open_layer(project))
        assert first.embedded == stored() > 50
        found = context(project, WITHOUT_GRANT, "supper")
        assert (found.tables[0].name, found.method, stored()) == (
            "order_items",
            "embeddings and keywords",
            first.embedded,
        )
        write_entries(
            project.root, {"rules.yaml": ENTRIES["rules.yaml"].replace("Monday to Sunday", "Sunday to Monday")}
        )
        assert refresh_index(project, open_layer(project)).embedded == 1
        assert stored() == first.embedded


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (fails(401), "HTTP 401"),
        (Response("<html>"), "other than embeddings"),
        (Response({"data": []}), "model scripted"),
    ],
    ids=["refusal", "page", "nothing"],
)
def test_an_endpoint_that_stops_working_leaves_keywords_and_is_not_pestered(watcher_with, lite, reply, said):
    with ModelServer(then=vectors) as server:
        project = open_restaurant(watcher_with(endpoint(server)), lite)
        refresh_index(project, open_layer(project))
        server.replies.append(reply)
        before = len(server.requests)
        answers = [context(project, WITHOUT_GRANT, "dishes") for _ in range(2)]
    assert [(each.tables[0].name, each.method) for each in answers] == [("order_items", "keywords")] * 2
    assert said in answers[1].notes[0] and len(server.requests) == before + 1


def test_a_folder_without_a_sound_model_leaves_keywords(watcher_with, lite, tmp_path):
    (tmp_path / "model").mkdir()
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / "model" / name).write_text("damaged")
    project = open_restaurant(watcher_with("semantic: {embeddings: {model: model}}"), lite)
    assert "could not be run" in context(project, WITHOUT_GRANT, "dishes").notes[0]


def test_a_hub_that_does_not_answer_is_asked_once(watcher, lite, tmp_path):
    open_restaurant(watcher, lite)
    # It serves no files, so every request gets an error that the hub's client would otherwise retry.
    with ModelServer() as hub:
        variables = {"WEIRKEEP_PROJECT": str(tmp_path), "HF_HOME": str(tmp_path / "hub"), "HF_ENDPOINT": hub.url}
        command = [sys.executable, "-m", "weirkeep", "context", "dishes"]
        done = subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, timeout=60, check=True
        )
    assert "order_items" in done.stdout
    assert "Searching by keywords alone" in done.stderr and "could not be downloaded" in done.stderr


@pytest.mark.downloads
def test_the_real_model_finds_what_keywords_miss(watcher, lite):
    project = open_restaurant(watcher, lite)
    found = context(project, WITHOUT_GRANT, "employees")
    if found.notes and not os.environ.get("CI"):
        pytest.skip(found.notes[0])
    assert (found.method, found.tables[0].name) == ("embeddings and keywords", "staff_schedule")
    assert context(project, WITHOUT_GRANT, "Will it rain in Lisbon?").clarification
    embedder = open_embedder(EmbeddingSettings(), project.root)
    texts = ["a long text " * 200, "dish", "one two"]
    assert np.allclose(embedder.embed(texts), [embedder.embed([text])[0] for text in texts], atol=1e-5)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"
