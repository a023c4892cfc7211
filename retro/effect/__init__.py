"""Is memory true, and does it help?

`audit/` and `outcome/` are those commands, and `scores/` is `effect`. `cost.py` prices their model calls.
"""
