"""GitHub and GitLab, through the person's own `gh` and `glab`."""
