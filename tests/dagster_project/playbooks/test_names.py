from dagster._core.definitions.utils import DISALLOWED_NAMES

from platform_defs.playbooks import jobs
from sensors.executions import waiting_executions
from sensors.playbooks import changed_playbooks, matching_incidents
from weirkeep.app.links import Links
from weirkeep.core.dagster_keys import LOCATION_NAMES, RESERVED_NAMES, slug


def test_the_names_that_are_kept_free_are_dagsters_and_the_locations_own():
    own = {each.name for each in (jobs.finish_execution, jobs.remaining_steps, jobs.reload_playbooks)}
    own |= {each.__name__ for each in (waiting_executions, changed_playbooks, matching_incidents)}
    assert (set(DISALLOWED_NAMES), {*own, jobs.reload_location.name}) == (RESERVED_NAMES, LOCATION_NAMES)


def test_a_link_names_a_job_as_the_location_does():
    links = Links(None, "http://127.0.0.1:3000")
    found = [links.job(each, ["a_b"]).rpartition("/")[2] for each in ("a-c", "a-b", "import", "finish-execution")]
    assert found == ["a_c", slug("a-b"), "import_", slug("finish-execution")]
