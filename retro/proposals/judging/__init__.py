"""Compare lessons with memory, with what is pending and with each other, and give each its verdict."""
