"""Rules that a machine enforces. A check is data, and runs no program."""
