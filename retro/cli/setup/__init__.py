"""Setting retro up, trying it, and checking the set-up."""
