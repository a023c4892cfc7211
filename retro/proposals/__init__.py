"""From lessons to branches, and to the decisions on them. `process.py` shows the order.

judging/    gives each lesson its verdict
writing/    has a model write the edit, and checks it
homes/      says where a lesson goes; with no model it plans the edit, through planning/ and enforcing/
cap.py      picks the few that get branches
branches/   builds them; editing/ changes the files' text
ledger/     knows every lesson's status
decisions/  accepts, rejects and undoes
team/       publishes, through forge/

Lessons come from a sweep (sweeps/), from the person (learn.py) or from an agent's notes (promote/).
"""
