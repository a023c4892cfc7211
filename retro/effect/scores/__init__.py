"""`retro effect`: how often each rule mattered, was followed and was broken.

run                    the steps in order
sheets                 the rules that each session loaded
fitting, marking       a model's checks, and its marks for the other rules
score                  one rule's counts and advice
accepted               an accepted lesson before and after its merge, from chances and rates
moves, propose         the proposals that follow
wording, page, plots   the report
"""
