"""Lessons to verdicts: is it new, or does it extend, contradict or repeat a rule?"""
