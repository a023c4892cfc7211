"""Turn a lesson into a check, a hook or a lint rule, and try it on past sessions and commits."""
