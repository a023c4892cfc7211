from retro.cli.terminal import say_table


def test_a_short_row_runs_on_and_widens_no_column(capsys):
    say_table(
        ("#", "Lesson", "Seen"), [("1", "Be brief.", "2"), ("", "A remark that is much longer.")], wrap=1
    )
    assert (
        capsys.readouterr().out == "#  Lesson     Seen\n1  Be brief.  2\n   A remark that is much longer.\n"
    )
