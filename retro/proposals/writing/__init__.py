"""A model writes each lesson's edit, and retro checks it."""
