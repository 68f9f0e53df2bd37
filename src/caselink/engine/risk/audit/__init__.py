"""A model's errors by race, sex and age band, and what race itself would add."""
