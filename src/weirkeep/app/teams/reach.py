"""The teams whose files or posts a step may use, and the record of each use."""

from weirkeep.agents.executions.stored import get_execution, lineage_of
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.journaling import agent_of
from weirkeep.app.agents.acting import acting_in
from weirkeep.app.agents.directory import sharing_teams
from weirkeep.app.journal.remarks import note_team
from weirkeep.app.teams.activity import log_activity
from weirkeep.app.teams.finding import Team, all_teams, team_name
from weirkeep.core.errors import ForbiddenError
from weirkeep.core.hashing import hash_of_text
from weirkeep.core.owners import PROJECT, person_of
from weirkeep.core.wording import listed, one_line
from weirkeep.runtime.access.users import find_user

FILES, POSTS = "team_file_access", "team_post_access"


def teams_in_reach(step: StepContext, setting: str, named: str | None = None) -> list[Team]:
    """Those that granted it, and that have as members all who can read the step's result. Never none."""
    acting, project = agent_of(step, "A team tool"), step.project
    readers = {person_of(acting.invoker), acting.owner}
    if step.execution_id:
        with project.store.read() as transaction:
            lineage = lineage_of(transaction, get_execution(transaction, step.execution_id))
        # Afresh, since a model may go on calling tools for minutes within one step.
        acting = acting_in(project, lineage[0]) or acting
        readers |= {each.owner for each in lineage}
    with project.store.read() as transaction:
        names = {*acting.profile.team_config.teams_with(setting)} & {*sharing_teams(transaction, acting.agent)}
        for reader in readers - {PROJECT}:
            user = find_user(transaction, reader.removeprefix("user:"))
            names &= user.teams if user else set()
        found = [team for team in all_teams(transaction) if team.name in names]
    if chosen := [team for team in found if not named or team.name == team_name(named)]:
        return chosen
    what, whose = "files" if setting == FILES else "posts", f"'{one_line(named, 64)}'" if named else "any team"
    fix = f"It has those of {listed([team.name for team in found], 10)}." if found else ""
    cause = f"For {acting.invoker.name}, @{acting.agent.handle} may not use the {what} of {whose}."
    raise ForbiddenError(
        cause, fix or f"It needs {setting}, in a team of both its owner and its invoker.", field="team"
    )


def signature(step: StepContext) -> str:
    """OWNER:HANDLE, by which its team can tell it from a namesake."""
    agent = agent_of(step, "A team tool").agent
    return f"{agent.owner.removeprefix('user:')}:{agent.handle}"


def log_use(step: StepContext, team: Team, action: str, did: str) -> None:
    """In the journal and in the team's activity. `did` holds nothing of the request, which is its invoker's affair."""
    note_team(step, team.name, f"In the team {team.name}: {did}.")
    if step.dry_run:
        return
    key = hash_of_text(f"{step.key} {team.id} {did}", 32) if step.key else None
    said = f"@{signature(step)} {did}" + (f", in {step.execution_id}." if step.execution_id else ".")
    with step.project.store.write() as transaction:
        log_activity(step.project, transaction, team.name, agent_of(step, action).invoker, action, said, key)
