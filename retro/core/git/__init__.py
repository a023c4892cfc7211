"""Every question that retro asks git, and every change that it makes there, by name.

No module outside this package builds git arguments.
"""
