"""Accept, reject and undo, in the person's own checkout."""
