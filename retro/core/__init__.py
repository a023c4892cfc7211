"""What every stage shares: git, stores, text, config, errors and the records."""
