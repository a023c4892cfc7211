"""The data that passes between stages.

session   a transcript as events, and pointers into it
review    review threads
lesson    a lesson as it is found
rule      a statement in memory, and a verdict
proposal  a lesson once judged, and once proposed
stored    a lesson on disk
user      the person's folders and environment
"""
