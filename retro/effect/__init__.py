"""Is memory true, and does it help?

`audit/` and `outcome/` are those commands, and `scores/` is `effect`. They share `cost.py`, which prices
their model calls, and `step_index.py`.
"""
