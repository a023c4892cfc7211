import os
import select

import pytest

from retro.cli.terminal import say_table
from tests.agents.model import corrected
from tests.support.in_process import run_main


def test_a_short_row_runs_on_and_widens_no_column(capsys):
    say_table(
        ("#", "Lesson", "Seen"), [("1", "Be brief.", "2"), ("", "A remark that is much longer.")], wrap=1
    )
    assert (
        capsys.readouterr().out == "#  Lesson     Seen\n1  Be brief.  2\n   A remark that is much longer.\n"
    )


def test_the_clock_moves_while_a_model_is_silent(project, server, model):
    corrected(project).save()
    ours, theirs = pytest.importorskip("pty").openpty()
    shown = bytearray()

    def answer_after_a_second(received):
        while b"0:00:01" not in shown and select.select([ours], [], [], 10)[0]:
            shown.extend(os.read(ours, 65536))
        return model(received)

    server.respond = answer_after_a_second
    with open(os.devnull, "r+") as nothing:
        streams = [nothing.fileno(), nothing.fileno(), theirs]
        code = run_main(["--extractor", "api", "--judge", "local"], streams, {"TERM": "xterm"}, project.root)
    os.close(theirs)
    os.close(ours)
    assert code == 0
    assert b"Reading with api" in shown
    assert b"0:00:01" in shown
