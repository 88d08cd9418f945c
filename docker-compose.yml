# A lab server. Put the three secrets in a file named .env; see docs/lab-server.md.

x-entempo: &entempo
  build: .
  init: true
  environment:
    ENTEMPO_DATABASE_URL: postgresql://entempo:${POSTGRES_PASSWORD:?set it in .env}@postgres/entempo
    ENTEMPO_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis/0
    ENTEMPO_ADMIN_TOKEN: ${ENTEMPO_ADMIN_TOKEN:?set it in .env}
    # Passed on from .env, if set there.
    ENTEMPO_LOG_LEVEL:
    ENTEMPO_API_THREADS:
    ENTEMPO_CORS_ORIGINS:
    ENTEMPO_WORKERS:
    ENTEMPO_JOB_THREADS:
    ENTEMPO_LEASE_SECONDS:
    ENTEMPO_SHARE_SECONDS:
    ENTEMPO_RERUN_DELAY_SECONDS:
    ENTEMPO_REQUESTS_PER_MINUTE:
    ENTEMPO_MAX_UPLOAD_BYTES:
    ENTEMPO_MAX_LINE_BYTES:
    ENTEMPO_MAX_STORAGE_BYTES:
    ENTEMPO_MAX_QUEUED_JOBS:
    ENTEMPO_MAX_RUNNING_JOBS:
    ENTEMPO_MAX_EVENTS:
    ENTEMPO_MAX_JOB_SECONDS:
    ENTEMPO_MAX_JOB_BYTES:
    ENTEMPO_MAX_TABLE_ROWS:

x-after-migration: &after-migration
  restart: unless-stopped
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: entempo
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=entempo]
      interval: 5s
      retries: 12

  # It carries only wake-ups, so it needs no volume.
  redis:
    image: redis:8
    restart: unless-stopped
    user: redis
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 12

  migrate:
    <<: *entempo
    command: [entempo, migrate]
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: [*entempo, *after-migration]
    command: [entempo, api]
    ports:
      - ${PUBLISH_ON:-127.0.0.1:8470}:8470
    healthcheck:
      test: [CMD, entempo, api, --check]
      interval: 30s
      start_period: 30s

  worker:
    <<: [*entempo, *after-migration]
    command: [entempo, worker]
    volumes:
      - kernels:/home/entempo/.cache
    healthcheck:
      test: [CMD, entempo, worker, --check]
      interval: 30s
      start_period: 5m

volumes:
  database:
  kernels:
