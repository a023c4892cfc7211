"""The retrospective: what a model is sent from many sessions, and how its reply is checked."""
