"""Settings (`schema`), and reading them from the config files (`load`)."""
