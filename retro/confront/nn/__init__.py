"""Two transformer encoders in numpy, run straight from their published weights."""
