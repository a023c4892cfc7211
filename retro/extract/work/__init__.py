"""Lessons from what the agent did: fixes, searches, procedures and friction."""
