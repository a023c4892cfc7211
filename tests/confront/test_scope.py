"""Which rules hold in folders that never overlap."""

import pytest

from retro.confront.scope import names_another_folder, scopes_disjoint
from retro.core.records.rule import Rule


@pytest.mark.parametrize(
    ("one", "other", "disjoint"),
    [
        (["web"], ["api"], True),
        (["**/*.go"], ["**/*.py"], True),
        ([], ["api"], False),
        (["apps"], ["apps/web/**"], False),
        (["web", "api"], ["api"], False),
    ],
)
def test_scopes(one, other, disjoint):
    assert scopes_disjoint(one, other) == scopes_disjoint(other, one) == disjoint


@pytest.mark.parametrize(
    ("sentence", "folder", "is_another"),
    [
        ("Use npm in `web/`.", "api", True),
        ("In `web/`, use npm.", "apps/web", False),
        ("Put tests in `spec/`.", "api", False),
    ],
)
def test_the_folder_that_a_sentence_names(sentence, folder, is_another):
    assert names_another_folder(sentence, Rule("Use pnpm.", "AGENTS.md", 1, 1, scope=(folder,))) == is_another
