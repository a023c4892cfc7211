"""Plan a lesson's edits with no model. `case.py` holds what a home is given and what it returns.

new_rule.py             adds a rule, to the file that rule_files.py and the section that sections.py pick
existing_rule.py        changes or moves a rule, with the edits of amend.py
clashes.py              says which changes are not safe, and go to the person
load_limits.py          checks that agents would still load the whole file
named_paths.py          warns of paths that the new text names and the repository lacks
other_repositories.py   finds the owner of a personal file or a skill
"""
