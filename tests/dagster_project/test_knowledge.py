from tests.support.funding import NAMES, boards, chain, load
from tests.support.servers import free_port
from weirkeep.app.project import Project


def test_the_asset_analyses_what_a_load_has_left(cli, deployment, tmp_path):
    def asks():
        return bool(deployment.tick("changed_graph").run_requests)

    assert not asks()
    with Project(tmp_path) as project:
        load(project, boards())
        assert not asks()
        load(project, chain(), follow=False)
    assert (asks(), len(cli("incidents", "--json").json)) == (True, 1)
    (tmp_path / "weirkeep.yaml").write_text(f"graph: {{neo4j: {{url: 'bolt://127.0.0.1:{free_port()}'}}}}")
    assert deployment.run("analyze_graph").success
    metadata = deployment.metadata("knowledge_graph")
    assert (metadata["new_leads"], metadata["neo4j"], asks()) == (2, "behind", False)
    assert "2 possible pass-throughs" in metadata["incidents"]
    assert [name for name in NAMES if name in str(metadata)] == []
