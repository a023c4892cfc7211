"""Running the two public models on numpy. `hub.py` downloads them, and `cache.py` keeps their results.

minilm.py    the small model; similarity.py compares texts with it
deberta.py   the large model, which reads two texts together
layers.py    the arithmetic that both use; weights.py reads their files
"""
