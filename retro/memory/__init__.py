"""Memory files as rules, and which agent loads each of them."""
