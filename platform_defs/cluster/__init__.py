"""Runs on Celery workers. Only a project with WEIRKEEP_REDIS_URL imports this."""
