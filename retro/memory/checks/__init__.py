"""Rules that a machine enforces. A check is data, and runs no program.

check, files                 one check, and its YAML file
hook, before, changed_with   enforce them in the agent
commits                      enforce them on commits
derive                       the check for a rule that is stated outright, with no model
"""
