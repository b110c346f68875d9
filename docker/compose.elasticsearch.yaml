# The demo on one node without security, for a laptop:
#   SEARCH_TOKEN=... ADMIN_TOKEN=... docker compose -f docker/compose.elasticsearch.yaml up
services:
  engine:
    image: docker.elastic.co/elasticsearch/elasticsearch:9.1.0
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports: ["127.0.0.1:9200:9200"]
    healthcheck:
      test: curl --fail --silent http://localhost:9200/_cluster/health
      interval: 5s
      retries: 40

  demo:
    extends: { file: ddrerank.yaml, service: demo }
    depends_on:
      engine: { condition: service_healthy }

  server:
    extends: { file: ddrerank.yaml, service: server }
    depends_on:
      demo: { condition: service_completed_successfully }
