"""Did each accepted lesson help? Its mistake is counted before and after its merge."""
