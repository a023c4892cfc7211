"""The YAML reader for files that may come from a clone. It stops early on one made to exhaust it."""

import re
from collections.abc import Callable
from typing import Any, Literal

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.reader import ReaderError

MAX_NODES = 50_000
MAX_DEPTH = 50
CHARACTERS_A_NODE = 100  # a long text counts as several nodes, because aliases can repeat it
# YAML takes no tab or pasted no-break space in an indent or after a key, but their meaning there is plain.
LINE_START = re.compile(r"(?m)^[ \t\xa0]*(?:(?:[\w-]+:|-)[\t\xa0])?")


class _Bounded(Composer):
    """An alias counts as all that it stands for: nine lines of them can stand for a billion values."""

    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self.warn_double_anchors = False
        self.sizes: dict[int, int] = {}
        self.total = self.nesting = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, before = self.parser.peek_event(), self.total
        self.nesting += 1
        if self.nesting > MAX_DEPTH:
            raise _too_large(f"{MAX_DEPTH} levels of nesting", event)
        node = super().compose_node(parent, index)
        self.nesting -= 1
        if not isinstance(event, AliasEvent):
            self.total += 1 + (len(node.value) // CHARACTERS_A_NODE if node.id == "scalar" else 0)
            self.sizes[id(node)] = self.total - before
        else:
            self.total += self.sizes.get(id(node), MAX_NODES + 1)  # no size yet: it is inside itself
        if self.total > MAX_NODES:
            raise _too_large(f"{MAX_NODES:,} values", event)
        return node


def _too_large(limit: str, event: Any) -> MarkedYAMLError:
    return MarkedYAMLError(problem=f"it is over retro's limit of {limit}", problem_mark=event.start_mark)


def compose_yaml(text: str) -> Any:
    """The root node, or None. Raises YAMLError."""
    return _read(YAML.compose, text, "base")


def load_yaml(text: str, kind: Literal["base", "safe"] = "base") -> Any:
    """With `base`, every scalar is a string. Raises YAMLError."""
    return _read(YAML.load, text, kind)


def _read(method: Callable[[YAML, str], Any], text: str, kind: str) -> Any:
    reader = YAML(typ=kind, pure=True)
    reader.Composer = _Bounded
    text = LINE_START.sub(lambda start: start[0].replace("\xa0", " ").expandtabs(8), text)
    try:
        return method(reader, text)
    except ReaderError:
        raise MarkedYAMLError(problem="it is not UTF-8 text") from None
    except (ValueError, TypeError, AssertionError, LookupError, AttributeError, OverflowError):
        # ruamel lets these out for a bad date, tag or escape, a list as a key, or an unknown %YAML version.
        raise MarkedYAMLError(problem="it holds a value that cannot be read") from None
