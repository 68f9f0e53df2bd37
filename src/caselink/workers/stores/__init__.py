"""Where the latest scores are looked up: in Redis, or in one SQLite file."""
