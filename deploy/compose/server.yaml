# The configuration of the server in compose.yaml. docs/configuration.md has every key.
mode: observe
kafka:
  bootstrap.servers: kafka:19092
http:
  # Within the container. compose.yaml publishes the port on this machine's loopback only.
  listen: 0.0.0.0
  allow_anyone: true
