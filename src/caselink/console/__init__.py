"""The analyst's web app: review a lead, see why, and record a verdict."""
