"""The one way to read Markdown: `outline` for its blocks, `frontmatter` for its fields.

The inline marks are here, since the hooks need them and cannot afford the parser.
"""

import re

CODE_SPAN = re.compile(r"`+([^`\n]+)`+")
LIST_MARKER = re.compile(r"[ \t]*(?:[-*+]|\d+[.)])\s+")
