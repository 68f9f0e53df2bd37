"""Charge-level prediction: histories, features, models, calibration and reasons."""
