"""Measures a linkage model by replaying reports that it has not seen."""
