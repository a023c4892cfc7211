"""Build the `retro/*` branches, with no checkout. `propose.py` and `restack.py` are the entry points.

stack.py      all open proposals of a repository, under its lock; branch.py reads one
layout.py     which branches stay and which move, tried by trial_merge.py
draft.py      the files that each would hold, on a commit that snapshot.py reads
commits.py    writes them
rebase.py     one proposal on another commit, for `accept` and `publish`; diff.py shows it
"""
