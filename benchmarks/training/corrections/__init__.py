"""Training for the correction detector."""
