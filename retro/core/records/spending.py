"""What one run has spent on models."""


class Spending:
    """Every call of a run adds to the same one, so that the token cap covers them all."""

    def __init__(self) -> None:
        self.calls = 0
        self.tokens = 0  # as reported, or as estimated where that is more
        self.tokens_in = 0  # this and the next two are as the clients report them
        self.tokens_out = 0
        self.dollars = 0.0
        self.clients: list[str] = []
        self.prompt_was_cut = False  # then a low count of tokens has no innocent cause
