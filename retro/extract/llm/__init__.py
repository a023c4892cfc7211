"""The retrospective: what a model is sent from many sessions, and how its reply is checked.

`retrospective` runs the steps: `gather` makes each session's `digest`, `parts` fits them into prompts,
`reply` checks what comes back, `answers` keeps it, and `revise` combines and rewords the lessons.
`related` picks the rules for a prompt that cannot hold all of memory.
"""
