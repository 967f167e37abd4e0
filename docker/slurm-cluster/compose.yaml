# A Slurm cluster for tests. All services share the image that `keys` builds.
x-service: &service
  image: jsdl-lrms-slurm:${DEBIAN_RELEASE:-bookworm}
  pull_policy: never
  init: true
  tmpfs: /run
  # No outside name resolves, so the name of a stopped container never leads to a real host.
  dns: 127.0.0.1
  stop_grace_period: 2s
  environment:
    MEMORY_LIMITS: ${MEMORY_LIMITS:-nothing}
    USER_ID: ${USER_ID:-1000}
  volumes:
    - keys:/keys:ro
    - home:/home

x-health: &health
  interval: 4s
  timeout: 30s
  retries: 60

x-after-controller: &after-controller
  <<: *service
  depends_on:
    controller: {condition: service_healthy}

x-node: &node
  <<: *service
  command: node
  depends_on:
    accounting: {condition: service_healthy}
  shm_size: 512m
  healthcheck:
    <<: *health
    test: sinfo --noheader --responding --nodes=$$(hostname --short) --format=%T | grep -qxE 'idle|mixed|allocated|completing'

services:
  keys:
    <<: *service
    build:
      context: .
      args:
        DEBIAN_RELEASE: ${DEBIAN_RELEASE:-bookworm}
    command: keys
    # So it leaves no address free, and a service that is started again gets its own back.
    network_mode: none
    volumes:
      - keys:/keys
      - home:/home

  database:
    <<: *service
    hostname: database.cluster.test
    command: database
    depends_on:
      keys: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      test: mariadb-admin status

  accounting:
    <<: *service
    hostname: accounting.cluster.test
    command: accounting
    depends_on:
      database: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: sacctmgr show cluster

  controller:
    <<: *service
    hostname: controller.cluster.test
    command: controller
    depends_on:
      accounting: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: scontrol ping | grep -q 'is UP'

  rest:
    <<: *after-controller
    hostname: rest.cluster.test
    command: rest
    ports: ["127.0.0.1::6820"]
    healthcheck:
      <<: *health
      test: >-
        curl --fail --silent --output /dev/null --header "X-SLURM-USER-NAME: alice"
        --header "X-SLURM-USER-TOKEN: $$(scontrol token username=alice | cut -d= -f2)"
        http://127.0.0.1:6820/openapi/v3

  login:
    <<: *after-controller
    hostname: login.cluster.test
    command: login
    ports: ["127.0.0.1::22"]
    healthcheck:
      <<: *health
      test: ssh-keyscan -t ed25519 127.0.0.1 | grep -q ed25519

  n1: {<<: *node, hostname: n1.cluster.test}
  n2: {<<: *node, hostname: n2.cluster.test}
  n3: {<<: *node, hostname: n3.cluster.test}

volumes:
  keys:
  home:
