"""A quick seeded sample of `benchmarks.faults`."""

import sys
from pathlib import Path

import pytest

from tests.conftest import CACHE

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="uses forks and process groups"),
]


@pytest.mark.parametrize(
    ("command", "calls"),
    [("sweep", 0), ("accept", 1), ("restack", 2), ("publish", 1), ("undo", 3), ("drain", 0), ("index", 0)],
)
def test_a_kill_a_full_disk_a_second_run_and_a_refusal_do_no_harm(project, command, calls):
    sizes = ("--kills=1", "--fills=2", "--pairs=1", f"--calls={calls}")
    benchmark = (sys.executable, "-m", "benchmarks.faults", "--only", command, *sizes)
    said = project.run(*benchmark, cwd=Path(__file__).parents[2], env={"RETRO_TEST_CACHE": str(CACHE)}).stdout
    assert said.count("whole afterwards") == 3 + bool(calls)
