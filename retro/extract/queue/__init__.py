"""Sessions that wait for a model, and the steps that take one through by hand.

The hook leaves `notes`, `capture` turns them into entries of the `store`, and `tasks` holds the prompts.
"""
