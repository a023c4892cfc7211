"""Find identifiers, home paths and secrets in text, and take them out.

redactor               runs all the finders below, and replaces each `match`
identifiers, patterns  what the config lists
homes                  home folders and the user name
ruleset, prose         secrets, by Kingfisher's rules and by retro's own
randomness             text that only looks like a secret
words                  text as words, whatever its case, wrapping and escapes
"""

from retro.core.redact.redactor import Redactor

__all__ = ["Redactor"]
