"""Fit the weights that order a shortlist, and turn labelled lessons into the pairs that the model reads."""

import numpy as np
import torch

from benchmarks.training.confront.data import Problem
from retro.confront.models.similarity import Similarity
from retro.confront.question import Question, as_rule
from retro.confront.search import SHORTLIST, Candidate, Clues, Search

RIDGE = 0.02


def shortlists(problem: Problem, similarity: Similarity, weights: np.ndarray) -> list[list[Candidate]]:
    search = Search(problem.rules, similarity, weights)
    return search.shortlists([Question(as_rule(example.lesson)) for example in problem.examples])


def fit_ranker(problems: list[Problem], similarity: Similarity) -> np.ndarray:
    """The likeliest weights under a softmax over each shortlist."""
    lists = [
        (
            [candidate.clues for candidate in found],
            [candidate.place in example.targets for candidate in found],
        )
        for problem in problems
        for example, found in zip(
            problem.examples, shortlists(problem, similarity, np.zeros(len(Clues._fields))), strict=True
        )
        if len(found) == SHORTLIST and any(candidate.place in example.targets for candidate in found)
    ]
    clues, right = (torch.tensor(side) for side in zip(*lists, strict=True))
    weights = torch.zeros(clues.shape[-1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        shares = (clues @ weights).log_softmax(1)
        total = RIDGE * weights @ weights - shares.masked_fill(~right, -1e4).logsumexp(1).sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach().numpy()
