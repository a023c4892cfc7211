"""Turn coding agents' mistakes into reviewed changes to their memory files."""
