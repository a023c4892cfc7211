"""The trained model behind `moments.corrections`: its features, word lists and weights."""
