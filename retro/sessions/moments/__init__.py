"""From a session to the moments in it that may hold a lesson."""
