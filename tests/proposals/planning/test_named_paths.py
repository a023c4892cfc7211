"""An edit that names a path which the checkout lacks comes with a warning."""

import pytest

from tests.support.homes import routed


@pytest.mark.parametrize(
    ("name", "warns"),
    [
        ("e2e/", True),
        ("src/store/query.go", True),
        ("./src/store/cache.go", False),
        ("store/", False),
        ("build/", False),
        ("origin/main", False),
        ("src/**/*.go", False),
        ("example.com/a/b.html", False),
    ],
)
def test_only_a_path_that_is_not_there_is_warned_of(project, name, warns):
    project.commit({"src/store/cache.go": "package store\n", ".gitignore": "build/\n"})
    project.write({"build/app": ""})
    lesson = routed(project, f"Look at `{name}` first.")
    assert lesson.edits
    assert (f"It names `{name}`, which this checkout does not have." in lesson.notes) == warns
