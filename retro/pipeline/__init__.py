"""What the use cases share: lessons go through confront and routing to proposals."""

from retro.pipeline.pending import rules_in_scope
from retro.pipeline.process import Processed, process, submit
from retro.pipeline.revise import revise

__all__ = ["Processed", "process", "revise", "rules_in_scope", "submit"]
