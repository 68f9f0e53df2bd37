"""The case base and candidate retrieval."""
