"""Build a branch for each proposal with no checkout, so that all of them merge in any order."""
