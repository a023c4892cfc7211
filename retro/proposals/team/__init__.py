"""Sharing lessons through the remote: requests and tickets."""
