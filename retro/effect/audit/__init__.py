"""Check the memory that a team already has."""
