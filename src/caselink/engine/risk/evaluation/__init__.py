"""Every architecture measured out of time, and the paper's own analyses."""
