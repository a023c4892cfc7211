"""From a sentence to a rule: read it into a frame, judge whether it lasts, and word it anew."""
