"""A small graph with one chain of intermediaries, and one board that three foundations share."""

from datetime import date

from weirkeep.app.knowledge.loading import add_records
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.knowledge.graph.facts import Facts, Link, Named
from weirkeep.knowledge.graph.records import Provenance

DONOR, SHELL, CONDUIT, CAMPAIGN = (
    "Quillfeather Mining",
    "Progress Fund LLC",
    "<b>Zorvath</b> Advisory",
    "Yes On Dredging",
)
FOUNDATIONS = ("Alderbrook Foundation", "Kestrelmoor Foundation", "Tamarisk Foundation")
NAMES = ("Quillfeather", "Progress Fund", "Zorvath", "Dredging", "Alderbrook", "Kestrelmoor", "Tamarisk", "Trustee")


def org(name, **attributes):
    return Named(name=name, type="ORG", attributes=attributes)


def pays(source, target, amount, day):
    return Link(type="FUNDS", source=source, target=target, amount=amount, date=date(2024, 3, day))


def chain():
    shell, conduit = org(SHELL, founded="2024-01-15", address="9 Mill Lane"), org(CONDUIT, address="9 MILL LANE")
    return [
        pays(org(DONOR), shell, 500_000, 1),
        pays(shell, conduit, 490_000, 8),
        pays(conduit, org(CAMPAIGN), 480_000, 15),
    ]


def boards(foundations=FOUNDATIONS):
    people = [
        Named(name=f"{name} Trustee", type="PERSON", external_ids={"crd": id})
        for name, id in (("Una", "4711"), ("Bex", "8263"))
    ]
    return [Link(type="OFFICER_OF", source=person, target=org(name)) for person in people for name in foundations]


def load(project, links=(), entities=(), actor=COMMAND_LINE, source="filings", **options):
    facts = Facts(list(entities), list(links))
    return add_records(
        project, actor, facts, Provenance(source=source, query="year=2024", at=project.clock()), **options
    )
