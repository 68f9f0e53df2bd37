"""An agency's export to events. `run.py` is the way in."""
