"""The stream: one consume-process-commit loop, the workers on it, and their transports and stores."""
