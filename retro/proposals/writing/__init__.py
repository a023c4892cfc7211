"""Have a model write the edits, and check them. `write.py` makes the calls.

request.py   the prompt, with the files from pages.py; reply.py is the form of the answer
vetting.py   checks one answer: its files and lines (changes.py), its Markdown (structure.py), and
             what it drops or makes up (losses.py, through word_overlap.py)
"""
