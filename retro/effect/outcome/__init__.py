"""Follow sessions' work forward in git and on the forge: did it last?"""
