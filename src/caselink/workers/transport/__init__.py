"""How records travel: through Kafka, or through one SQLite file."""
