# The demo on one node without security, for a laptop:
#   SEARCH_TOKEN=... ADMIN_TOKEN=... docker compose -f docker/compose.opensearch.yaml up
services:
  engine:
    image: opensearchproject/opensearch:3.5.0
    environment:
      discovery.type: single-node
      DISABLE_SECURITY_PLUGIN: "true"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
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
