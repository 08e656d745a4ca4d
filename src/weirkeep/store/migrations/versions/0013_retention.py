"""What retention needs. An entry of the audit log may now be deleted, but only once a later one records that."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

REFUSAL = "'the audit log is append-only'"
MARKS = "SELECT 1 FROM audit_log m WHERE m.subject = 'project:' AND m.action = 'audit.trimmed' AND m.id > OLD.id"


def upgrade() -> None:
    op.create_table(
        "chores", sa.Column("name", sa.Text(), primary_key=True), sa.Column("begun_at", sa.DateTime(), nullable=False)
    )
    op.add_column("file_moves", sa.Column("execution", sa.Text()))
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP TRIGGER audit_log_no_delete")
        op.execute(
            "CREATE TRIGGER audit_log_no_delete BEFORE DELETE ON audit_log "
            f"WHEN NOT EXISTS ({MARKS} AND OLD.at < json_extract(m.details, '$.before')) "
            f"BEGIN SELECT RAISE(ABORT, {REFUSAL}); END"
        )
        return
    op.execute("DROP TRIGGER audit_log_append_only ON audit_log")
    op.execute(
        "CREATE TRIGGER audit_log_append_only BEFORE UPDATE OR TRUNCATE ON audit_log "
        "FOR EACH STATEMENT EXECUTE FUNCTION weirkeep_refuse_change()"
    )
    op.execute(
        "CREATE FUNCTION weirkeep_refuse_unrecorded() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        f"IF EXISTS ({MARKS} AND OLD.at < CAST(m.details ->> 'before' AS timestamp)) THEN RETURN OLD; END IF; "
        f"RAISE integrity_constraint_violation USING MESSAGE = {REFUSAL}; END $$"
    )
    op.execute(
        "CREATE TRIGGER audit_log_no_delete BEFORE DELETE ON audit_log "
        "FOR EACH ROW EXECUTE FUNCTION weirkeep_refuse_unrecorded()"
    )
