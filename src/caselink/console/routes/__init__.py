"""The JSON API, one file for each kind of page."""
