# docker compose up                             one server, with SQLite in a volume
# COMPOSE_PROFILES=cluster docker compose up    two replicas, PostgreSQL and a proxy
#
# podman-compose takes the place of `docker compose`. Both profiles answer on 127.0.0.1:8080. To open them to others,
# set PUBLISH=0.0.0.0:8080.

x-settings: &settings
  PASSTRAIL_PUBLIC_URL: ${PASSTRAIL_PUBLIC_URL:-}
  PASSTRAIL_RATE: ${PASSTRAIL_RATE:-1800}
  PASSTRAIL_WITHOUT_JAIL: ${PASSTRAIL_WITHOUT_JAIL:-explain}

x-server: &server
  build: .
  # The build's toolchain, and so the binary, exist for this platform alone.
  platform: linux/amd64
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Long enough for the runs in hand to finish.
  stop_grace_period: 45s
  healthcheck:
    test: [CMD, curl, --fail-with-body, --silent, --show-error, "http://127.0.0.1:8080/healthz"]
    interval: 10s

services:
  server:
    <<: *server
    # To Docker, the empty profile is the one that is on when none is named. `.env` names the other.
    profiles: ["", single]
    ports: ["${PUBLISH:-127.0.0.1:8080}:8080"]
    environment:
      <<: *settings
      PASSTRAIL_BEHIND_PROXY: ${PASSTRAIL_BEHIND_PROXY:-false}
    volumes: ["store:/data"]

  replica:
    <<: *server
    profiles: [cluster]
    deploy:
      mode: replicated
      replicas: 2
    environment:
      <<: *settings
      PASSTRAIL_BEHIND_PROXY: "true"
      PASSTRAIL_DATABASE: postgres://passtrail@postgres/passtrail
      PGPASSWORD: ${POSTGRES_PASSWORD:-passtrail}
    networks: [default, database]
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: docker.io/library/postgres:18
    profiles: [cluster]
    restart: unless-stopped
    environment:
      POSTGRES_USER: passtrail
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-passtrail}
    networks: [database]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=passtrail]
      interval: 2s
      retries: 30

  # It finds the replicas as they come up, so it waits for none.
  proxy:
    image: docker.io/library/nginx:1.28
    profiles: [cluster]
    restart: unless-stopped
    ports: ["${PUBLISH:-127.0.0.1:8080}:8080"]
    command: [bash, /proxy.sh]
    environment:
      TRUSTED_PROXY: ${TRUSTED_PROXY:-}
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro", "./deploy/proxy.sh:/proxy.sh:ro"]

networks:
  # Were `database` the only one named, podman-compose would put every service on it.
  default:
  database:
    internal: true

volumes:
  store:
  postgres:
