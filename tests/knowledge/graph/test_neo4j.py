import select
import socket
import threading

import pytest

from tests.support.bolt import PASSWORD, USER, running_bolt
from tests.support.knowing import Knower, gift, org, person
from weirkeep.app import lineage
from weirkeep.app.knowledge.merging import merge_entities, undo_decision
from weirkeep.app.knowledge.mirroring import mirror_lag, sync_neo4j
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import ConflictError, InvalidInputError, UnavailableError
from weirkeep.knowledge.graph.facts import Link
from weirkeep.knowledge.mirror import bolt

AWKWARD = "O'Hare \"}) DETACH DELETE n // `$rows` 北京"
DONOR, FUND, FREIGHT = (
    person("Odalys Vanterpool", city="Tacoma"),
    org(AWKWARD, ein="41-2077311"),
    org("Tessaly Freight"),
)


def settings(port):
    return f"graph:\n  neo4j: {{url: 'bolt://127.0.0.1:{port}', user: {USER}}}\n"


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with running_bolt(tmp_path_factory.mktemp("bolt")) as found:
        yield found


@pytest.fixture
def watcher(watcher_with, port):
    found = watcher_with(settings(port), NEO4J_PASSWORD=PASSWORD)
    sync_neo4j(found.project, COMMAND_LINE, rebuild=True)
    return found


def ask(project, statement):
    with bolt.open_bolt(project.settings.graph.neo4j, project.environ) as server:
        return sorted((tuple(row.values()) for row in server.run(statement)), key=str)


def assert_same(knower):
    graph = knower.graph()
    nodes = "MATCH (n:WeirkeepEntity) RETURN n.id, n.name, n.mention_count, n.id_ein"
    edges = "MATCH (a:WeirkeepEntity)-[r]->(b) RETURN r.id, type(r), a.id, b.id, r.amount"
    wanted = [(n.id, n.name, n.mentions, n.external_ids.get("ein")) for n in graph.nodes]
    assert ask(knower.project, nodes) == sorted(wanted, key=str)
    assert ask(knower.project, edges) == sorted((edge[:5] for edge in graph.edges), key=str)
    assert mirror_lag(knower.project) == {}


def test_loads_merges_and_undos_are_followed_in_batches(knower, monkeypatch):
    monkeypatch.setattr(bolt, "ROWS_AT_ONCE", 2)
    officer = Link(type="OFFICER_OF", source=DONOR, target=FUND)
    gifts = [gift(DONOR, FUND, 5), gift(DONOR, FUND, 5), gift(DONOR, FREIGHT, 7), gift(FUND, FREIGHT, 9)]
    assert knower.add(gift(FREIGHT, DONOR, 1), *gifts, officer, follow=True).notes == []
    assert_same(knower)
    made = merge_entities(knower.project, COMMAND_LINE, knower.show("Tessaly").id, knower.show("412077311").id)
    assert_same(knower)
    undo_decision(knower.project, COMMAND_LINE, made.id)
    assert_same(knower)
    assert not any(sync_neo4j(knower.project, COMMAND_LINE).model_dump().values())
    with pytest.raises(UnavailableError):
        ask(knower.project, "CREATE (:WeirkeepEntity {id: 'ent_1'})")


def test_it_catches_up_after_an_outage(knower, watcher_with):
    knower.add(gift(DONOR, FUND, 5), gift(DONOR, FREIGHT, 7), follow=True)
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        cut_off = Knower(watcher_with(settings(down.getsockname()[1])).project)
        [note] = cut_off.add(gift(FUND, org("Bramblewick Dairy"), 3), follow=True).notes
        merge_entities(cut_off.project, COMMAND_LINE, knower.show("Tessaly").id, knower.show("412077311").id)
    assert note.startswith("Neo4j is behind") and list(mirror_lag(knower.project)) == ["project"]
    sync_neo4j(knower.project, COMMAND_LINE)
    assert_same(knower)


def test_a_server_that_falls_silent_is_given_up(knower, watcher_with, port):
    def relay_until_a_statement(listener):
        with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", port)) as server:
            while data := (ready := select.select([client, server], [], [])[0][0]).recv(65536):
                if b"CONSTRAINT" not in data:
                    (server if ready is client else client).sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay_until_a_statement, args=[listener], daemon=True).start()
        impatient = settings(listener.getsockname()[1]).replace("}", ", timeout_seconds: 1}")
        with pytest.raises(UnavailableError, match="no answer within 2 s"):
            sync_neo4j(watcher_with(impatient, NEO4J_PASSWORD=PASSWORD).project, COMMAND_LINE)


def test_a_sync_that_loses_the_answer_to_any_write_doubles_nothing(knower, monkeypatch):
    run = bolt.Bolt.run
    for amount, fatal in enumerate(["MERGE (n:WeirkeepProgress", "MERGE (n:WeirkeepEntity", "CREATE (a)"], 1):

        def losing(self, statement, rows=(), fatal=fatal):
            found = run(self, statement, rows)
            if fatal in statement:
                raise ConnectionResetError
            return found

        knower.add(gift(DONOR, org("Tessaly " + "Freight" * amount, ein=f"4{amount}-2077311"), amount))
        with monkeypatch.context() as patch, pytest.raises(UnavailableError):
            patch.setattr(bolt.Bolt, "run", losing)
            sync_neo4j(knower.project, COMMAND_LINE)
        sync_neo4j(knower.project, COMMAND_LINE)
        assert_same(knower)


def test_another_projects_graph_is_replaced_only_by_a_rebuild_which_spares_other_nodes(knower, tmp_path, port):
    knower.add(gift(DONOR, FUND, 5), follow=True)
    ask(knower.project, "CREATE (:Note {text: 'mine'})")
    (folder := tmp_path / "other").mkdir()
    (folder / "weirkeep.yaml").write_text(settings(port))
    with Project(folder, {"NEO4J_PASSWORD": PASSWORD}) as project:
        Knower(project).add(FREIGHT)
        with pytest.raises(ConflictError, match="neo4j rebuild"):
            sync_neo4j(project, COMMAND_LINE)
        sync_neo4j(project, COMMAND_LINE, rebuild=True)
        assert_same(Knower(project))
        assert ask(project, "MATCH (n:Note) RETURN n.text") == [("mine",)]


def test_dagster_keeps_table_lineage_there(watcher, lite):
    import dagster as dg

    from platform_defs.neo4j import sync_neo4j as job
    from resources.project import ProjectResource
    from sensors.neo4j import lagging_neo4j

    feeds = "MATCH (a:WeirkeepTable)-[:FEEDS]->(b) RETURN a.table, b.table"
    lite.sql("CREATE TABLE orders (id int); CREATE VIEW big AS SELECT id FROM orders")
    watcher.connect(lite.url)
    resources = {"project": ProjectResource(folder=str(watcher.project.root))}
    with pytest.MonkeyPatch.context() as patch, dg.DagsterInstance.ephemeral() as instance:
        patch.setenv("NEO4J_PASSWORD", PASSWORD)
        assert isinstance(lagging_neo4j(dg.build_sensor_context(instance, resources=resources)), dg.RunRequest)
        assert job.execute_in_process(instance=instance, resources=resources).success
        assert isinstance(lagging_neo4j(dg.build_sensor_context(instance, resources=resources)), dg.SkipReason)
    assert ask(watcher.project, feeds) == [("orders", "big")]
    lite.sql("DROP VIEW big; CREATE VIEW small AS SELECT id FROM orders")
    lineage.refresh(watcher.project, COMMAND_LINE, watcher.project.connections()[0].name)
    sync_neo4j(watcher.project, COMMAND_LINE)
    assert ask(watcher.project, feeds) == [("orders", "small")]
    assert ask(watcher.project, "MATCH (n:WeirkeepTable) RETURN n.table") == [("orders",), ("small",)]


def test_a_wrong_password_names_its_variable_and_is_not_shown(watcher_with, port):
    with pytest.raises(InvalidInputError, match="NEO4J_PASSWORD") as refused:
        sync_neo4j(watcher_with(settings(port), NEO4J_PASSWORD="hunter2").project, COMMAND_LINE)
    assert "hunter2" not in str(refused.value)
