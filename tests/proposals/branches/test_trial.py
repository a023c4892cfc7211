"""The merges that are tried without git must be the ones that git makes."""

import random

from retro.core.git.database import merge_texts
from retro.core.git.repo import find_repo
from retro.proposals.branches.trial_merge import merge_apart

REPEATED = [b"", b"", b"- same", b"```"]


def changed(rng, lines):
    start = rng.randrange(len(lines) + 1)
    added = [rng.choice([*REPEATED, *lines, b"- new"]) for _ in range(rng.randrange(3))]
    return b"\n".join([*lines[:start], *added, *lines[start + rng.randrange(3) :]])


def test_a_merge_of_changes_that_lie_apart_is_gits_own(project, tmp_path):
    rng, repo, compared = random.Random(7), find_repo(project.root), 0
    for _ in range(500):
        lines = [
            rng.choice([*REPEATED, *[b"- rule %d" % number] * 4]) for number in range(rng.randrange(1, 9))
        ]
        texts = b"\n".join(lines), changed(rng, lines), changed(rng, lines)
        merged = merge_apart(*texts)
        if merged is not None:
            compared += 1
            assert merged == merge_texts(repo, tmp_path, *texts), texts
    assert compared > 100
