"""The page that `retro effect --html` writes."""
