"""Lessons and verdicts from a fresh agent: what it is sent, and how its reply is checked."""
