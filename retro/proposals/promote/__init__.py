"""Moving the agent's private notes up into shared memory, and retiring those that arrived."""
