"""Giving each lesson its home: the repository, the file, the section and the edit."""
