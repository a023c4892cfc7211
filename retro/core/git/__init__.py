"""Git, through its command (`repo`) and through pygit2 (`objects`)."""
