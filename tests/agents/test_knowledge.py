import pytest

from tests.support.agents import profile
from tests.support.playbooks import FETCH, steps
from weirkeep.app.knowledge.browsing import search_entities
from weirkeep.app.outputs.documents import files_of, open_file
from weirkeep.app.outputs.searching import find_files
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.paging import Window

SEARCH = "{name: found, action: search_documents, query: Larkspur}"
FIRMS = """
id: firms
type: rest_api
connection: {base_url: URL}
endpoints:
  all: {path: /firms, response_mapping: {entity_extraction: [{field: name, entity_type: ORG}]}}
"""
LIST_FIRMS = "{name: firms, action: firms_all}"


def paths(office, name="ann"):
    return sorted(each.path for each in find_files(office.project, office.user(name), Window(20)).items)


def filing(folder):
    return steps(
        FETCH, head=f"output: {{destinations: [{{type: document, folder_id: {folder}, filename_template: a}}]}}"
    )


def names(office, name="ann"):
    return sorted(each.name for each in search_entities(office.project, office.user(name), "", Window(20)).items)


@pytest.fixture
def firms(office):
    office.write("connectors/firms.yaml", FIRMS.replace("URL", office.api.url))
    office.api.on("/firms", [{"name": "Larkspur Delicatessen Inc"}, {"name": "Larkspur Delicatessen, Incorporated"}])
    return office


def test_results_go_to_its_collection_in_its_format_and_only_after_asking(office):
    output = {
        "default_format": "org",
        "auto_save": False,
        "destinations": [{"type": "file_export", "filename_template": "b"}],
    }
    office.agent(
        "ann", profile(head="name: Orders", output_config=output, knowledge_config={"write_collection": "kept/orders"})
    )
    assert (office.call("ann").status, paths(office)) == ("waiting", [])
    office.approve(office.user("ann"))
    assert paths(office) == ["b.org", f"kept/orders/Orders {office.project.clock().date()}.org"]


def test_a_download_is_for_its_invoker_and_no_other_member(office):
    actors = {name: office.user(name) for name in ("ann", "bo", "cy")}
    office.team("sales", *actors)
    shared = {
        "team_config": {"shared_with_teams": ["sales"]},
        "output_config": {"destinations": ["file_export", "document"]},
    }
    office.agent("ann", profile(**shared))
    [download] = files_of(office.project, actors["bo"], office.call("bo").execution_id)
    assert "Larkspur" in open_file(office.project, actors["bo"], download.id).text
    with pytest.raises(NotFoundError):
        open_file(office.project, actors["cy"], download.id)


@pytest.mark.parametrize(
    ("collections", "found"), [([], ["old/a.md", "older/a.md"]), (["old"], ["old/a.md"]), (["project:"], ["all/a.md"])]
)
def test_it_searches_only_its_collections(office, collections, found):
    office.configure("console: {project_data_role: editor}")
    office.run(filing("all"))
    for folder in ("old", "older"):
        office.run(filing(folder), actor=office.user("ann"))
    office.agent("ann", profile(SEARCH, tool_packs=["documents"], knowledge_config={"read_collections": collections}))
    assert sorted(each["path"] for each in office.call("ann").outputs["found"]["documents"]) == found


@pytest.mark.parametrize(
    ("knowledge", "entities"),
    [({}, 0), ({"auto_enrich": True}, 1), ({"auto_enrich": True, "entity_resolution": False}, 2)],
)
def test_what_it_fetches_is_added_to_the_graph_and_matched_as_set(firms, knowledge, entities):
    firms.agent("ann", profile(LIST_FIRMS, data_sources=["firms"], knowledge_config=knowledge))
    assert (firms.call("ann").status, len(names(firms))) == ("succeeded", entities)


def test_even_an_administrators_agent_reads_only_its_namespaces(firms):
    firms.agent("ann", profile(LIST_FIRMS, data_sources=["firms"], knowledge_config={"auto_enrich": True}))
    firms.call("ann")
    firms.user("root", "administrator")
    looks = (
        "{name: a, action: search_knowledge_graph, query: Larkspur}",
        "{name: b, action: search_knowledge_graph, query: Larkspur, namespace: 'user:ann', on_failure: continue}",
        "{name: c, action: pagerank, namespace: 'user:ann', on_failure: continue}",
    )
    firms.agent("root", profile(*looks, tool_packs=["knowledge_graph"]))
    assert [(each.status, each.count) for each in firms.call("root").steps] == [
        ("succeeded", 0),
        *[("failed", None)] * 2,
    ]
    granted = profile(
        *looks, tool_packs=["knowledge_graph"], knowledge_config={"graph_namespaces": ["project", "user:ann"]}
    )
    firms.edit("root", granted)
    done = firms.call("root")
    assert ([each.count for each in done.steps[:2]], done.steps[2].status) == ([1, 1], "succeeded")
    with pytest.raises(InvalidInputError, match="bo may not read the namespace user:ann"):
        firms.agent("bo", granted)
