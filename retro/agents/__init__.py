"""One question to a fresh model, through an agent's own client or an OpenAI-compatible endpoint."""
