"""Streaming crime linkage and charge-level prediction."""
