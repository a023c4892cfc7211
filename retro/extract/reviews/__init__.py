"""Review threads as evidence: from a file, for a model, and for themes."""
