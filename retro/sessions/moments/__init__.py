"""What went wrong or was learned in a session.

`scan` runs the detectors in `people`, `failures`, `effort` and `conduct` over a session's `timeline`.
`corrections` judges the person's messages from their `features`.
"""
