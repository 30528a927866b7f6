# PostgreSQL and three workers on one machine. See docs/deploy.md.
x-environment: &environment
  WATCHBILL_DATABASE: postgres://watchbill@postgres/watchbill
  # Outside the URL, a password needs no percent-encoding.
  PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
  WATCHBILL_TOKEN: ${WATCHBILL_TOKEN:?choose an admin token}

x-worker: &worker
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  command:
    - run
    - ${WATCHBILL_SOURCE:?name the git URL of the config}
    - --supervise
    - --public-url
    - ${WATCHBILL_PUBLIC_URL:-http://localhost:7470}
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped
  # Time to hand its tasks to the others.
  stop_grace_period: 40s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  # For ping tasks.
  cap_add: [NET_RAW]

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: watchbill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    healthcheck:
      # By TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, watchbill]
      interval: 2s
      retries: 30
    restart: unless-stopped
    volumes: ['postgres:/var/lib/postgresql/data']

  w1:
    <<: *worker
    environment: { <<: *environment, WATCHBILL_NAME: w1 }
    ports: ['127.0.0.1:7470:7470']
    volumes: ['w1:/data']

  w2:
    <<: *worker
    environment: { <<: *environment, WATCHBILL_NAME: w2 }
    ports: ['127.0.0.1:7471:7470']
    volumes: ['w2:/data']

  w3:
    <<: *worker
    environment: { <<: *environment, WATCHBILL_NAME: w3 }
    ports: ['127.0.0.1:7472:7470']
    volumes: ['w3:/data']

volumes:
  postgres:
  w1:
  w2:
  w3:
