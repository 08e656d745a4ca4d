"""Retention of journals, which each agent's profile sets."""

from weirkeep.agents.profiles.profile import JournalConfig
from weirkeep.agents.profiles.stored import agent_with_id
from weirkeep.app.retention.sweep import Sweep
from weirkeep.store.tables.chat import journal_entries, journal_remarks


def prune_journals(sweep: Sweep) -> None:
    """An agent whose text cannot be read keeps all, since its retention is not known."""
    entry = journal_entries.c
    for name in sweep.values(entry.agent):
        with sweep.read() as transaction:
            agent = agent_with_id(transaction, sweep.project.root, name)
        if agent and agent.reading.problems:
            continue
        config = agent.profile.journal_config if agent else JournalConfig()
        is_old = (entry.agent == name) & (entry.at < sweep.ago(config.journal_retention_days))
        sweep.remove_keys(journal_remarks, sweep.values(entry.execution_id, is_old), journal_remarks.c.step != "")
        sweep.remove(journal_entries, is_old)
