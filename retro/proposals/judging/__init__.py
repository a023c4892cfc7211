"""Give each lesson its verdict. `judge.py` shows the order.

comparing.py    against memory, locally or by a model
overlap.py      against the run's other lessons, and against what pending.py and session_edits.py list
recurrence.py   against what earlier runs found
revise.py       again, after a reviewer's change; hand_edit.py takes an edit from their editor
"""
