"""retro's own counts of each session, which outlive the agent's logs.

A trace holds times, commit ids, and each word of each command as a 32-bit checksum: enough to test
any later lesson against, and no text.
"""
