"""Self-contained reports on models, and the statistics in them."""
