"""Finding agents' logs, and reading each into a `Session`.

select       which sessions a command takes; with `search`, `named` and `times`
locations    this machine's logs; `copies` has other machines', and `published` those in git
belonging    whether a session ran in this repository
catalog      `read`: any agent's log, by its module in readers/; `pool` reads many at once
reader       what such a module is. It takes a `log` (see `storage` and `fields`), and tells a `recorder`
own_words    what the person typed; `tools` has what a call does
moments/     what went wrong or was learned in a session; `totals` counts the rest
tail         the end of a running session, for the pre-tool-use hook
"""
