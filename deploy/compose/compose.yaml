# Kafka and the server on one machine, to try gidwatch. See docs/install.md.
#
# This Kafka asks for no login, and whoever can write to it can have jobs killed. Keep both ports on 127.0.0.1.
name: gidwatch

services:
  kafka:
    image: ${KAFKA_IMAGE:-apache/kafka:4.4.0}
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: SERVER
      KAFKA_LISTENERS: CONTROLLER://127.0.0.1:9093,SERVER://:19092,HOST://:9092
      KAFKA_ADVERTISED_LISTENERS: SERVER://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,SERVER:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/19092"]
      interval: 5s
      retries: 24

  server:
    # deploy/images/build makes it. A registry's image of that name would be a stranger's, so none is pulled.
    image: ${GIDWATCH_IMAGE:-gidwatch-server:0.1.0}
    pull_policy: never
    command: [serve]
    restart: unless-stopped
    depends_on:
      kafka: {condition: service_healthy}
    ports:
      - 127.0.0.1:8470:8470
    volumes:
      - ./server.yaml:/etc/gidwatch/server.yaml:ro
      - server:/var/lib/gidwatch
    tmpfs:
      - /tmp:exec,mode=1777
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    mem_limit: 2g
    healthcheck:
      test: [CMD, gidwatch-probe]
      start_period: 1m

volumes:
  kafka:
  server:
