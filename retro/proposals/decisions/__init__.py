"""Accept, reject and undo (decide.py), as commits in the person's own checkout (checkout.py).

reversal.py works out an undo, and apply_safe.py picks what `--apply` may merge.
"""
