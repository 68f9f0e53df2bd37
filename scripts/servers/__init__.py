"""Real Kafka, Redis and Prometheus on loopback, for `scripts/services` and the tests. Standard library only."""
