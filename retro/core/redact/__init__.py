"""Find identifiers, home paths and secrets in text, and take them out."""

from retro.core.redact.redactor import Redactor

__all__ = ["Redactor"]
