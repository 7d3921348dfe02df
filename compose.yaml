# See docs/deployment.md. Settings go in .env beside this file, which needs at least POSTGRES_PASSWORD.
name: dreamdesk

x-dreamdesk: &dreamdesk
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DREAMDESK_DATABASE_URL: postgresql://dreamdesk:${POSTGRES_PASSWORD:?set it in .env}@postgres/dreamdesk
    DREAMDESK_REDIS_URL: redis://redis:6379/0
    DREAMDESK_LOG_FORMAT: json
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  # Analysis and beat want only config.toml and prices.toml from the data folder. On other hosts, give them copies.
  volumes: [data:/data, backups:/backups, cache:/home/dreamdesk/.cache]

services:
  web:
    <<: *dreamdesk
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8420:8420"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8420/healthz')"]
      start_period: 60s
  git:
    <<: *dreamdesk
    command: [worker, --queue, git, --threads, "4"]
  analysis:
    <<: *dreamdesk
    command: [worker, --queue, analysis, --threads, "4"]
  beat:
    <<: *dreamdesk
    command: [beat]
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: dreamdesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, dreamdesk]
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]  # it holds only the ids of jobs, which are found again if it is lost
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  backups:
  cache:
  postgres:
