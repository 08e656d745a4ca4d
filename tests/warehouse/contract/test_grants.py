"""What the doctor says of a user's grants."""

from tests.support.contract import EVENTS, needs
from weirkeep.app.doctor.warehouses import connection


def notes(watcher):
    return [(note.status, note.message) for note in connection(watcher.project, watcher.project.connection("wh"), 60)]


@needs("grants")
def test_too_few_and_too_many_grants_are_named(site, watcher):
    site.tables({name: (EVENTS, []) for name in ("orders", "salaries")})
    watcher.watch(url := site.reader("orders"))
    _, (status, unread), writing = notes(watcher)
    assert (status, "salaries" in unread, "orders" in unread, "denied" in unread) == ("failed", True, False, True)
    if url.startswith("otherdb"):
        assert writing[0] == "skipped"
        return
    assert writing == ("ok", "Its user has no grant to write.")
    user = url.partition("//")[2].partition("@")[0]
    site.sql(f"GRANT SELECT (loaded_at), UPDATE (id), DELETE ON {site.ref('salaries')} TO {user}")
    _, reading, (status, rights) = notes(watcher)
    assert reading == ("ok", "It can read 2 watched tables.")
    assert (status, "UPDATE" in rights, "DELETE" in rights, "salaries" in rights) == ("warning", True, True, True)


def test_an_owner_reads_all_and_is_never_called_harmless(site, watcher):
    site.table("orders", EVENTS, [])
    watcher.watch(site.url)
    _, reading, (status, rights) = notes(watcher)
    assert reading == ("ok", "It can read 1 watched table.")
    assert status != "ok" or rights == "The file is opened read-only."
