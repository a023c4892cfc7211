"""Did an accepted lesson work? Its mistake, out of its chances, before and after its merge."""
