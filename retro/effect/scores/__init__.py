"""A score for every rule in memory: how often it mattered, was followed and was broken."""
