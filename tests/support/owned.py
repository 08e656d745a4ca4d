"""A project in which one user owns a thing of every kind, each with a marker word: `zz` and the thing's name."""

from datetime import UTC

from tests.support.agents import profile
from tests.support.knowing import Knower, org
from tests.support.playbooks import POLL
from weirkeep.app import users
from weirkeep.app.agents.credentials import set_credential
from weirkeep.app.agents.own_skills import save_skill
from weirkeep.app.chat import talking
from weirkeep.app.teams import folders, members, sharing, threads
from weirkeep.core.actors import COMMAND_LINE

ROLES = {"viewer": "viewer", "administrator": "administrator"}
USERS = ("owner", "member", "former", "stranger", "editor", *ROLES)
# A watermark has to be a date, so this stands for its marker.
WATERMARK = "2026-06-10T07:41:53"
CONNECTOR = """
id: locked
type: rest_api
connection: {base_url: URL, auth: {type: bearer}}
endpoints: {orders: {path: /orders}}
"""


def echo(word, action="call_connector"):
    return f"{{name: say, action: {action}, connector: shop, endpoint: echo, text: 'needle {word}'}}"


def sending(word, destination):
    routing = f"{{name: send, action: route_output, inputs: {{data: '{{say}}', destinations: [{destination}]}}}}"
    return echo(word), routing


def plant(office, api):
    """`api` is the owner's client. Gives the ids that addresses need."""
    project, owner = office.project, office.user("owner")
    members.create_team(project, owner, "crew")
    members.create_team(project, office.user("stranger"), "others")
    for name in ("member", "former"):
        members.add_member(project, office.user("owner"), "crew", name)
    owner = office.user("owner")
    ids = {"team_file": folders.upload(project, owner, "crew", "zzactivity.md", b"needle zzfolder").id}
    ids["thread"] = threads.write_post(project, owner, "crew", "Plans", "needle zzthread").thread_id

    connector = CONNECTOR.replace("URL", office.api.url)
    api.post("/connectors", json={"yaml": connector}).raise_for_status()
    api.put("/connectors/locked/credential", json={"secret": "zzconnector-credential"}).raise_for_status()
    save_skill(project, owner, f"id: mine\ndescription: zzskill\nsteps: [{echo('')}]\n")
    ids["agent"] = office.agent("owner", profile(description="zzversion")).id
    office.edit("owner", profile(description="zzagent", data_sources=["shop", "locked"]))
    set_credential(project, owner, "clerk", "locked", "zzcredential-of-agent")

    note = "{name: note, action: write_journal_entry, text: 'needle {remark}'}"
    shared = profile(
        echo("{word}"), note, handle="common", description="zzshared",
        head="inputs: {word: string, remark: string}",
    )  # fmt: skip
    ids["shared"] = office.agent("owner", shared + "# zzprofile\n").id
    sharing.share_agent(project, owner, "common", "crew", "invoke")
    for name, word, remark in (
        ("owner", "zzstep", "zzjournal"),
        ("member", "zzborrowed", "zzentry"),
        ("former", "gone", "gone"),
    ):
        ids[f"run_of_{name}"] = ran(office, name, "common", {"word": word, "remark": remark})
    members.remove_member(project, owner, "crew", "former")

    office.orders[0] = office.orders[0] | {"placed": WATERMARK}
    for handle, steps in {
        "download": sending("zzdownload", "{type: export}"),
        "document": sending("zzdocument", "{type: document}"),
        "table": sending("zztable", "{type: table, table_name: kept}"),
        "notice": sending("", "{type: notification, message: zznotification}"),
        "poll": (POLL,),
        "gate": (echo(""), "{name: review, step_type: approval, prompt: zzgate}"),
    }.items():
        office.agent("owner", profile(*steps, handle=handle))
        ids[f"{handle}_run"] = ran(office, "owner", handle)
    ids["download"] = api.get(f"/executions/{ids['download_run']}/files").json()[0]["id"]
    ids["document"] = api.get(f"/executions/{ids['document_run']}/files").json()[0]["id"]
    ids["gate"] = office.gates[0].id

    Knower(project).add(org("Needle Zzentity"), actor=owner)
    ids["entity"] = Knower(project).search("needle", owner)[0].id
    talking.say(project, owner, "@clerk what did you find about zzconversation?", None, UTC)
    return ids


def ran(office, name, mention, inputs=None):
    report = office.call(name, mention, inputs)
    assert report.status == ("waiting" if mention == "gate" else "succeeded"), report.message
    return report.execution_id


def token_of(project, name):
    return users.create_token(project, COMMAND_LINE, name)
