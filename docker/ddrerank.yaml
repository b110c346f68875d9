# The services that both compose files share.
services:
  demo:
    build: { context: .., dockerfile: docker/Dockerfile }
    command: [demo]
    environment:
      DDRERANK_STORE: http://engine:9200

  server:
    extends: demo
    command: [serve, --host, 0.0.0.0]
    environment:
      DDRERANK_SEARCH_TOKEN: ${SEARCH_TOKEN:?choose a token for searches}
      DDRERANK_ADMIN_TOKENS__ADMIN: ${ADMIN_TOKEN:?choose another for the console}
    ports: ["127.0.0.1:8421:8421"]
