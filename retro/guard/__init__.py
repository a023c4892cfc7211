"""Keep transcript text, identifiers and secrets out of git. `scan` is the one engine."""
