"""The data that passes between stages: sessions, moments, rules, lessons."""
