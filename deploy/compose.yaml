# docs/deployment.md has the commands. Settings come from a file .env beside this one.
name: evalplatform

x-build: &build
  context: ..
  dockerfile: deploy/Dockerfile

x-evalplatform: &evalplatform
  build: *build
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://evalplatform:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/evalplatform
    REDIS_URL: redis://redis
    EVALPLATFORM_URL: ${EVALPLATFORM_URL:-http://localhost:${PORT:-8000}}
  volumes:
    - data:/data

x-worker: &worker
  <<: *evalplatform
  command: [evalplatform, worker]
  depends_on:
    web: { condition: service_healthy }

services:
  web:
    <<: *evalplatform
    command: [evalplatform, start, --host, 0.0.0.0, --no-worker]
    ports:
      - 127.0.0.1:${PORT:-8000}:8000
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as u; u.build_opener(u.ProxyHandler({})).open("http://127.0.0.1:8000/health/")
      interval: 10s
      timeout: 10s
      start_period: 5m # an upgrade of a large database

  worker: *worker

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build:
      <<: *build
      args: { TORCH_INDEX: https://pypi.org/simple }
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, device_ids: ["${GPU:-0}"], capabilities: [gpu] }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: evalplatform
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it sets itself up, it answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, evalplatform]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    # Nothing to keep: the database holds the state of every job.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
