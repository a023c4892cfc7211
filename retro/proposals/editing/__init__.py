"""Changing text so that every other byte stays. Nothing here knows of git."""
