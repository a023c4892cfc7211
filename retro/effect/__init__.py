"""Is memory true, and does it help? `audit/` and `outcome/` are those commands; `scores/` is `effect`."""
