"""Taking one note's link out of MEMORY.md, and leaving every other byte."""

import posixpath
import re
from urllib.parse import unquote

LINK = re.compile(r"""\[((?:[^\[\]\n]|\[[^\[\]\n]*\])*)\]\(<?([^()<>\n"]+?)>?(?: "[^"\n]*")?\)""")
BULLET = re.compile(r"\ufeff?\s*(?:[-*+]|\d+[.)])?[\s*_]*")
HOOK = re.compile(r"[*_]*(?:\s*[—–:]|\s+--?\s|\s+\(|[\s.]*$)")  # what follows an entry's link is its own
SEPARATOR = re.compile(r"\s*[·•|;,/]\s*$|\s+(?:and\s+)?$")


def without_link(index: str, name: str) -> str:
    return "".join(_line_without(line, name) for line in re.findall(r"[^\n]*\n|[^\n]+", index))


def _line_without(line: str, name: str) -> str:
    content = line.rstrip("\r\n")
    ending = line[len(content) :]
    while True:
        links = list(LINK.finditer(content))
        position = next((position for position, link in enumerate(links) if _leads_to(link, name)), None)
        if position is None:
            return content + ending
        link = links[position]
        if len(links) == 1 and BULLET.fullmatch(content, 0, link.start()) and HOOK.match(content, link.end()):
            return "\ufeff" * content.startswith("\ufeff")
        content = _cut(content, links, position)


def _leads_to(link: re.Match[str], name: str) -> bool:
    return posixpath.normpath(unquote(link[2].strip().partition("#")[0])) == name


def _cut(content: str, links: list[re.Match[str]], position: int) -> str:
    """One of several entries goes with its hook and one separator. In a sentence, the link's words stay."""
    link, is_last = links[position], position + 1 == len(links)
    end = len(content) if is_last else links[position + 1].start()
    after = content[link.end() : end]
    separator = SEPARATOR.search(after)
    own = after[: separator.start()] if separator and not is_last else after
    if len(links) == 1 or not HOOK.match(own):
        return content[: link.start()] + link[1] + content[link.end() :]
    if not is_last:
        return content[: link.start()] + content[end:]
    # Where the others have no hook of their own, the one at the end is everybody's.
    shared = not SEPARATOR.sub("", content[links[position - 1].end() : link.start()])
    return SEPARATOR.sub("", content[: link.start()]) + (after if shared else "")
