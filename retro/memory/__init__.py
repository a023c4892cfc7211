"""Memory files as rules, who loads and who owns each, and checks.

load, personal    find the files (`load_memory` is the way in); gather, tree and limits read them
references        follow imports and pointers; skills finds the installed skills
files, parse      the records, and a file's rules
conventions       what a file's name means to each agent; settings adds what its config changes
who_loads         what reaches each agent, within its limits
exposure, cause   whether a past session had a rule, and so why a mistake happened
ownership         which text may be edited; markers finds what tools wrote
checks/           rules that a machine enforces
"""
