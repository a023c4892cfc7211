"""Lessons to verdicts: is a lesson new, or does it extend, contradict or repeat a rule?

verdicts.py       the entry points; question.py says what is asked, and patch.py reads it from a diff
by_model.py       finds the closest rules (search.py) and reads them (premise.py, pair_model.py)
load_models.py    gets the two local models ready; models/ runs them
by_words.py       finds them with no model
by_agent.py       asks the person's agent instead
memory_pairs.py   reads a memory's rules against each other
decision.py       turns what was found into a verdict; reasons.py explains it
rewording.py      what may take a rule's place; winner.py, which side of a conflict to keep
gates/            marks risky lessons

words.py, rivals.py, context.py, scope.py and language.py read the text of one rule.
"""
