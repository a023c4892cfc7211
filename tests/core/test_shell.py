import pytest
from hypothesis import given
from hypothesis import strategies as st

from retro.core.shell import MAX_SCRIPT_CHARS, commands
from retro.sessions.moments.timeline import name_of

HEREDOC_COMMIT = "git commit -m \"$(cat <<'EOF'\nrm -rf ) \" it's; gone\nEOF\n)\" && git push"


@pytest.mark.parametrize(
    ("script", "programs"),
    [
        ("make test", "make"),
        ("cd a && npm ci || exit 1; ls | wc -l & wait", "cd npm exit ls wc wait"),
        ("jq '.a | select(.b) | .c' data.json", "jq"),
        ('echo "npm install; rm -rf x" # && reboot', "echo"),
        (r"echo a\;b \"c", "echo"),
        ("echo a#b; ls", "echo ls"),
        ("cat > f <<EOF\nnpm install\nEOF\nls", "cat ls"),
        ("cat <<-A <<B | sort\n\tx\n\tA\ny\nB\npwd", "cat sort pwd"),
        (HEREDOC_COMMIT, "git cat git"),
        ("echo '$(rm x)' \"$(date)\" `id` $((1 + 2))", "echo date id"),
        ('x=$(( a + (b << 2) )); for ((i = 0; i < n; i++)); do echo "$((i))"; done\nls', "echo ls"),
        ("diff <(sort a) <(sort b)", "diff sort sort"),
        ("CI=1 sudo -u build env -i A='b c' timeout -k 5 60 nice -n 3 /usr/bin/npm test", "npm"),
        ("bash -lc 'cd a && npm test'", "cd npm"),
        ("bash <<EOF\nnpm test\nEOF", "npm"),
        ("bash deploy.sh", "bash"),
        ("eval 'npm test'", "npm"),
        ("find . | xargs -n 1 -I {} rm {}", "find rm"),
        ("command -v npm", "command"),
        ("if test -f a; then make; else ! just; fi", "test make just"),
        ("for npm in a b; do go vet; done", "go"),
        ("x=$(case $y in npm) ls;; esac); f() { id; }; (pwd)", "ls id pwd"),
        ("list=(npm yarn); ls", "ls"),
        ("npm \\\n  test\r\nls\r\n", "npm ls"),
        ('"C:\\Program Files\\nodejs\\node.exe" a.js', "node"),
        ("echo 'never closed; rm x", "echo"),
        ("", ""),
    ],
)
def test_only_what_would_run_is_a_command(script, programs):
    assert [command.program for command in commands(script)] == programs.split()


def test_words_are_unquoted_and_redirections_are_set_apart():
    first, second = commands("A=1 sudo grep -e 'a b' \"c\\\"d\"e '' 2>&1 >out.txt x | tee <<< hi 2>/dev/null")
    assert first.words == ("grep", "-e", "a b", 'c"de', "", "x")
    assert (first.prefix, first.writes) == (("A=1", "sudo"), ("out.txt",))
    assert (second.words, second.after, second.stdin, second.writes) == (("tee",), "|", "hi", ())


def test_a_commit_message_in_a_substitution_stays_in_its_word():
    assert "it's; gone" in commands(HEREDOC_COMMIT)[0].words[3]


def test_the_body_of_a_loop_is_marked():
    found = commands("until curl -s x; do sleep 1; done; sleep 2")
    assert [command.looped for command in found] == [False, True, False]


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("git -C app push origin main", "git push"),
        ("npm run build -- --watch", "npm run build"),
        ("python -m pytest tests/a.py", "python pytest"),
        ("python scripts/seed.py", "python seed.py"),
        ("pytest tests", "pytest"),
    ],
)
def test_a_command_is_named_without_its_arguments(script, name):
    assert name_of(commands(script)[0]) == name


@pytest.mark.parametrize(
    "piece", ["$(", '"$(', "(", "`", "a=(", "$((", "( ", "${", "\\", "<<a ", "eval ", "'", "a "]
)
def test_endless_nesting_ends(piece):
    found = commands("ls; " + piece * (MAX_SCRIPT_CHARS // 50))
    assert found[0].program == "ls"


@given(st.lists(st.sampled_from([*"'\"`$()<>|&;\\#{}= \n\t\r\xa0\x0c", "<<", "a", "sudo", "bash -c", "do"])))
def test_any_text_gives_commands_that_have_a_program(pieces):
    assert all(command.words for command in commands("".join(pieces)))
