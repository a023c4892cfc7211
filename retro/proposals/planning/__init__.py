"""What the homes share to plan an edit with no model: which file, which section, which rule."""
