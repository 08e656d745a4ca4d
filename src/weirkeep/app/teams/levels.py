"""The four levels at which an agent is shared, and what a team is told when its level changes."""

from typing import Literal

from weirkeep.agents.profiles.profile import Profile, TeamConfig
from weirkeep.app.project import Project
from weirkeep.app.teams.activity import log_activity
from weirkeep.core.actors import Actor
from weirkeep.store.database import Transaction

Level = Literal["invoke", "files", "posts", "full"]
# Whether it has the team's files, and its posts.
GRANTS: dict[Level, tuple[bool, bool]] = {
    "invoke": (False, False),
    "files": (True, False),
    "posts": (False, True),
    "full": (True, True),
}
LABELS: dict[Level, str] = {
    "invoke": "Invoke only",
    "files": "Team files",
    "posts": "Team posts",
    "full": "Files and posts",
}


def terms_for(config: TeamConfig, team: str) -> tuple[Level, bool]:
    """Its level, and whether it sees the whole journal."""
    has = team in config.teams_with("team_file_access"), team in config.teams_with("team_post_access")
    level = next(name for name, grants in GRANTS.items() if grants == has)
    return level, team in config.teams_with("full_journal_visibility")


def log_sharing(
    project: Project, transaction: Transaction, actor: Actor, earlier: Profile | None, profile: Profile
) -> None:
    """For each new revision, however it came about."""
    before, now = earlier.team_config if earlier else TeamConfig(), profile.team_config
    for team in dict.fromkeys(now.shared_with_teams):
        level, is_open = terms_for(now, team)
        if team not in before.shared_with_teams or terms_for(before, team) != (level, is_open):
            said = f"Shared @{profile.handle}: {LABELS[level].lower()}{', with its whole journal' * is_open}."
            log_activity(project, transaction, team, actor, "agent.shared", said)
    for team in {*before.shared_with_teams} - {*now.shared_with_teams}:
        said = f"@{(earlier or profile).handle} is no longer shared."
        log_activity(project, transaction, team, actor, "agent.unshared", said)
