"""Sessions that wait for a fresh agent, and the steps that take one through by hand."""
