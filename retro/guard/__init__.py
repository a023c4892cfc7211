"""Keep transcript text, identifiers and secrets out of git.

commits        what git is about to record or send, each part as a `document`
scan           checks documents, and reports each `hit`
private_files  logs and exports, known by their name or shape
transcripts    which `copies` of a log's words are hits
stand_ins      made-up secrets and people, which pass in tests
exceptions     what `allow` let pass, and what passed before
own            the same scan for what retro itself writes
index/         hashes of the logs' text
hooks/         installing the guard, and whether git will run it
"""
