"""Settings (`schema`), reading them from the config files (`load`), and safe YAML (`bounded_yaml`)."""
