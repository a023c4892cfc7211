"""One module for each agent in `core/known_agents.py`; each meets `retro.sessions.reader.Reader`."""
