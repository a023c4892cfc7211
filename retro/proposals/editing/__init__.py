"""Change a file's text, and no byte beside the change. Nothing here knows git.

document.py    a file as lines, and changes to them
applying.py    makes a lesson's edits: to one rule (rewriting.py), or to whole lines (verbatim.py)
adding.py      finds the gaps for a new rule, and its style; wrapping.py keeps the line width
placement.py   keeps several proposals' changes apart, so that they merge in any order
"""
