"""From moments to lessons."""
