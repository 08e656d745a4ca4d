import re
from pathlib import Path

from tests.support.funding import CAMPAIGN, SHELL, chain, load
from weirkeep.app.demo.project import fresh_project
from weirkeep.app.project import Project, Reporter
from weirkeep.cli.story_graph import tell_of_ownership


def test_the_manuals_playbook_runs(tmp_path, cli):
    manual = (Path(__file__).parents[3] / "docs/graph-analysis.md").read_text()
    [(name, text)] = re.findall(r"```yaml\n# (\S+)\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "playbooks").mkdir()
    (tmp_path / name).write_text(text)
    with Project(tmp_path) as project:
        load(project, chain())
    outputs = cli("run", "root-funders", "--input", f"recipient={CAMPAIGN}", "--json").json["outputs"]
    assert [(flow["hops"], flow["amount"]) for flow in outputs["flows"]["results"]] == [(3, 480_000)]
    assert outputs["leads"]["results"][0]["name"] == SHELL


def test_the_demo_finds_one_supplier_and_the_chain_behind_it(tmp_path, capsys):
    with fresh_project(tmp_path, Reporter()) as project:
        tell_of_ownership(project)
    told = capsys.readouterr().out
    assert "several spellings: Verdano Produce Limited; VERDANO PRODUCE; Verdano Produce Ltd" in told
    assert "Summit Ventures Ltd → Coldharbour Estates Ltd up to 57,500" in " ".join(told.split())
    assert "3 firms on that path" in told
