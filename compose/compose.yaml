# One machine: Kafka, Redis, both workers, Prometheus and Grafana. Every published port is on loopback.
# MODELS names a folder that holds the model folders `linkage` and `risk`.

x-worker: &worker
  build:
    context: ..
    dockerfile: compose/Dockerfile
  restart: unless-stopped
  init: true
  stop_grace_period: 1m
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    CASELINK_KAFKA: kafka:19092
    CASELINK_REDIS: redis://redis:6379/0
    CASELINK_ZONE: ${CASELINK_ZONE:-UTC}
    # For Prometheus, on the private network. The port is not published.
    CASELINK_METRICS_HOST: 0.0.0.0
  volumes:
    - ${MODELS:?name the folder that holds the linkage and risk models}:/models:ro
    - snapshots:/data
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9301/readyz', timeout=5)"]
    interval: 15s
    timeout: 10s
    start_period: 5m

services:
  linkage:
    <<: *worker
    command: [work, linkage, --model, /models/linkage, --metrics-port, "9301"]

  risk:
    <<: *worker
    command: [work, risk, --model, /models/risk, --metrics-port, "9301"]

  kafka:
    image: apache/kafka:4.2.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "127.0.0.1:9092"]
      interval: 20s
      timeout: 15s
      start_period: 2m

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    # Nothing goes to disk: the workers rebuild an empty Redis, and a dump would outlive an erasure.
    command: [redis-server, --save, "", --appendonly, "no"]
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 10s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 15s

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      # Metrics hold no personal data, so anyone on this machine may look. There is no account to leave unguarded.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/caselink.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 15s

volumes:
  kafka:
  snapshots:
  prometheus:
  grafana:
