"""Finding and reading the logs that agents write."""
