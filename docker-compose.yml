# docker compose up                      one server, with SQLite in a volume
# docker compose --profile cluster up    two replicas, PostgreSQL and a proxy
#
# Both answer on 127.0.0.1:8080. To open them to others, set PUBLISH=0.0.0.0:8080.

x-server: &server
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Long enough for the runs in hand to finish.
  stop_grace_period: 45s

services:
  server:
    <<: *server
    # The empty profile is the one that is on when none is named.
    profiles: [""]
    ports: ["${PUBLISH:-127.0.0.1:8080}:8080"]
    environment:
      PASSTRAIL_PUBLIC_URL:
    volumes: ["store:/data"]

  replica:
    <<: *server
    profiles: [cluster]
    deploy:
      replicas: 2
    environment:
      PASSTRAIL_PUBLIC_URL:
      PASSTRAIL_BEHIND_PROXY: "true"
      PASSTRAIL_DATABASE: postgres://passtrail@postgres/passtrail
      PGPASSWORD: ${POSTGRES_PASSWORD:-passtrail}
    networks: [default, database]
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:18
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

  proxy:
    image: nginx:1.28
    profiles: [cluster]
    restart: unless-stopped
    ports: ["${PUBLISH:-127.0.0.1:8080}:8080"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    depends_on:
      replica: {condition: service_healthy}

networks:
  database:
    internal: true

volumes:
  store:
  postgres:
