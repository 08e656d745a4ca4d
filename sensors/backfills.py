"""Keeps Weirkeep's checks out of the way of a team's own backfills."""

import dagster as dg

from resources.project import ProjectResource
from resources.webserver import serves_only_the_daemon
from sensors.requests import RUNNING
from weirkeep.app.backfilled_assets import backfilled_assets, spare, spared_keys
from weirkeep.app.webserver import THEIRS_FIX, Webserver
from weirkeep.core.hashing import hash_of

_SECONDS = 45


@dg.sensor(minimum_interval_seconds=30, default_status=RUNNING)
def changed_backfills(context: dg.SensorEvaluationContext, project: ProjectResource) -> None:
    """In a team's own Dagster whose daemon shares its code servers, notes the assets that a backfill can take."""
    with project.open() as opened:
        settings = opened.settings.dagster
        if not (settings.url and settings.spare_backfills) or serves_only_the_daemon():
            spare(opened, ())
            context.update_cursor("nothing to spare")
            return
        webserver = Webserver(settings.url, _SECONDS, THEIRS_FIX)
        locations = webserver.locations()
        # Listing every asset is costly, and they change only when a location is loaded.
        if (loaded := hash_of(locations)) != context.cursor:
            # The assets of a location that failed to load are not listed, and will be back.
            kept = spared_keys(opened) if any(each.error for each in locations) else set()
            spare(opened, kept | backfilled_assets(webserver))
            context.update_cursor(loaded)
