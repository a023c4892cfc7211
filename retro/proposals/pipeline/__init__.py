"""What the use cases share: lessons go through confront and routing to proposals."""

from retro.proposals.pipeline.pending import rules_in_scope

__all__ = ["rules_in_scope"]
