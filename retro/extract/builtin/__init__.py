"""The extractor that needs no model key. It proposes only what was stated outright or seen to work.

`lessons` is the way in. `messages` reads the person's words, with the forms in `outright`.
`fixes` reads failed commands, and `changes` tells what made one work.
"""
