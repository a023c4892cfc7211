"""Keyed hashes of the logs' text, and none of the text.

lookup    keeps the index current, and answers questions
ingest    reads what the logs gained
origins   who produced each part of a session
table     the hashes
database  their file and key
"""
