"""Assets are partitioned by connection, and history also by day."""

import dagster as dg

# The name is one for a whole Dagster instance, which may be a team's own.
BY_CONNECTION = dg.DynamicPartitionsDefinition(name="weirkeep_connections")
# With today, whose rows so far are history too.
BY_DAY = dg.DailyPartitionsDefinition(start_date="2024-01-01", end_offset=1)
BY_CONNECTION_AND_DAY = dg.MultiPartitionsDefinition({"connection": BY_CONNECTION, "day": BY_DAY})
