"""Follow sessions' work forward in git and on the forge: did it last?

run                the steps in order
linking            a session's commits and requests
forms              where a commit is now, after a rebase or a squash
fate, follow       whether it was reverted or rewritten, and its state
history, changes   the commits and their lines, read once
"""
