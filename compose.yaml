# docs/deployment.md says what goes into .env.
name: weirkeep

x-weirkeep: &weirkeep
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Also carries the variables that connectors, alerts and the model name.
  env_file: .env
  environment:
    WEIRKEEP_DATABASE_URL: postgresql://weirkeep:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/weirkeep
    WEIRKEEP_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    WEIRKEEP_SECRET_KEY: ${WEIRKEEP_SECRET_KEY:?set it in .env}
    WEIRKEEP_CONSOLE__URL: ${CONSOLE_URL:-http://localhost:8000}
    WEIRKEEP_LOGS__DAGSTER_TO_STDERR: "true"
  volumes:
    - ${PROJECT:?set it in .env to your project folder}:/project:ro
    - storage:/var/lib/weirkeep/storage
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  weirkeep:
    <<: *weirkeep
    command: [up, --host, 0.0.0.0, --port, "8000", --dagster-port, "3000", --in-container]
    ports:
      - "8000:8000"
      # Dagster's UI has no login.
      - "127.0.0.1:3000:3000"
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/api/v1/health')"]
      start_period: 60s

  worker:
    <<: *weirkeep
    command: [worker, --slots, "2"]
    deploy: {replicas: 2}
    # It finishes its runs first. One that is cut short goes on elsewhere.
    stop_grace_period: 5m

  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: weirkeep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, weirkeep]
      interval: 5s
      retries: 20

  redis:
    image: redis:7.2
    user: redis
    restart: unless-stopped
    # It holds nothing that would be missed.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 20

  neo4j:
    profiles: [neo4j]
    image: neo4j:5.26
    user: "7474:7474"
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:-}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    ports: ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]
    volumes: ["neo4j:/data"]

volumes:
  storage:
  postgres:
  neo4j:
