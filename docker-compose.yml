# A data set replayed through Kafka, learned, and watched in Grafana. See docs/compose.md.
name: paretostream

x-choices:
  dataset: &dataset ${PARETOSTREAM_DATASET:-shuttle}
  profile: &profile ${PARETOSTREAM_PROFILE:-default}
  pareto: &pareto ${PARETOSTREAM_PARETO:-true}
  window: &window ${PARETOSTREAM_WINDOW:-}
  noise: &noise ${PARETOSTREAM_NOISE:-0}
  seed: &seed ${PARETOSTREAM_SEED:-0}
  rate: &rate ${PARETOSTREAM_RATE:-200}

# Each set of choices has its own topics and state. YAML cannot join texts, so the name is repeated.
x-names:
  topic: &topic "${PARETOSTREAM_DATASET:-shuttle}-${PARETOSTREAM_PROFILE:-default}\
    -pareto-${PARETOSTREAM_PARETO:-true}-window-${PARETOSTREAM_WINDOW:-auto}\
    -noise-${PARETOSTREAM_NOISE:-0}-seed-${PARETOSTREAM_SEED:-0}-rate-${PARETOSTREAM_RATE:-200}"
  models: &models "${PARETOSTREAM_DATASET:-shuttle}-${PARETOSTREAM_PROFILE:-default}\
    -pareto-${PARETOSTREAM_PARETO:-true}-window-${PARETOSTREAM_WINDOW:-auto}\
    -noise-${PARETOSTREAM_NOISE:-0}-seed-${PARETOSTREAM_SEED:-0}-rate-${PARETOSTREAM_RATE:-200}\
    .models"
  scored: &scored "${PARETOSTREAM_DATASET:-shuttle}-${PARETOSTREAM_PROFILE:-default}\
    -pareto-${PARETOSTREAM_PARETO:-true}-window-${PARETOSTREAM_WINDOW:-auto}\
    -noise-${PARETOSTREAM_NOISE:-0}-seed-${PARETOSTREAM_SEED:-0}-rate-${PARETOSTREAM_RATE:-200}\
    .scored"
  state: &state "/data/${PARETOSTREAM_DATASET:-shuttle}-${PARETOSTREAM_PROFILE:-default}\
    -pareto-${PARETOSTREAM_PARETO:-true}-window-${PARETOSTREAM_WINDOW:-auto}\
    -noise-${PARETOSTREAM_NOISE:-0}-seed-${PARETOSTREAM_SEED:-0}-rate-${PARETOSTREAM_RATE:-200}"

x-paretostream: &paretostream
  build: .
  init: true
  cap_drop: [ALL]
  depends_on:
    kafka: {condition: service_healthy}
    token: {condition: service_completed_successfully}

x-serving: &serving
  PARETOSTREAM_KAFKA: kafka:9092
  PARETOSTREAM_MODELS_TOPIC: *models
  PARETOSTREAM_HOST: "0.0.0.0"
  PARETOSTREAM_PORT: "8000"
  PARETOSTREAM_TOKEN_FILE: /secrets/token

x-live: &live
  test:
    - CMD
    - python
    - -c
    - import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/live')
  interval: 15s
  start_period: 2m

services:
  kafka:
    image: apache/kafka:4.3.1
    attach: false
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      # A replay is finite, and a stack that comes back after a month must still find it.
      KAFKA_LOG_RETENTION_MS: -1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 10s
      timeout: 20s
      start_period: 2m

  token:
    <<: *paretostream
    depends_on: {}
    entrypoint: [python, /app/deploy/make_token.py, /secrets/token]
    environment:
      PARETOSTREAM_TOKEN: ${PARETOSTREAM_TOKEN:-}
    volumes:
      - secrets:/secrets

  producer:
    <<: *paretostream
    command: [produce, *dataset, --kafka, "kafka:9092", --topic, *topic,
              --seed, *seed, --rate, *rate, --noise, *noise]
    volumes:
      - data:/data

  trainer:
    <<: *paretostream
    command: [serve]
    environment:
      <<: *serving
      PARETOSTREAM_TOPIC: *topic
      PARETOSTREAM_STATE_DIR: *state
      PARETOSTREAM_PROFILE: *profile
      PARETOSTREAM_PARETO: *pareto
      PARETOSTREAM_WINDOW: *window
      PARETOSTREAM_SEED: *seed
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
      - secrets:/secrets:ro
    healthcheck: *live

  replica:
    <<: *paretostream
    profiles: [scale]
    scale: 2
    command: [serve, --replica]
    environment: *serving
    ports:
      - 127.0.0.1::8000
    volumes:
      - secrets:/secrets:ro
    healthcheck: *live

  scorer:
    <<: *paretostream
    profiles: [scale]
    scale: 2
    command: [score, --kafka, "kafka:9092", --models-topic, *models,
              --input, *topic, --output, *scored]

  prometheus:
    image: prom/prometheus:v3.14.0
    attach: false
    depends_on:
      token: {condition: service_completed_successfully}
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro,z
      - secrets:/secrets:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:13.1.0
    attach: false
    depends_on: [prometheus]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/paretostream.json
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro,z
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro,z
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro,z

volumes:
  data:
  kafka:
  prometheus:
  secrets:
