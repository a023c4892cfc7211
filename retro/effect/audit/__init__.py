"""Check the memory that a team already has.

run                           the checks in order; finding is what they report
stale, reach, rules, skills   what retro can be sure of; repository answers their questions
by_model, listing             what a model finds, and what it is shown
fixes                         each fix as a proposal
"""
