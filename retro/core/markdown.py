"""The marks of Markdown that can be found without parsing it. `outline.py` parses."""

import re

CODE_SPAN = re.compile(r"`+([^`\n]+)`+")
LIST_MARKER = re.compile(r"[ \t]*(?:[-*+]|\d+[.)])\s+")
