"""Having git run the guard.

install                     puts it in place, and takes it away
status                      whether git will really run it
scripts                     git's own hook files
husky, lefthook, precommit  each manager's own files
"""
