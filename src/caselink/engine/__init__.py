"""Models, training and evaluation."""
