"""The guard judges what a commit adds, however git is set up and whatever the files are called."""

import os
import string

import pytest

from retro.core.redact.match import Match
from retro.guard.stand_ins import is_stand_in
from tests.guard.samples import HOME_PATH, TOKEN, blocked, first, hits, noise, places, stage, staged_hits
from tests.support.project import Project

pytestmark = pytest.mark.usefixtures("configured")


def test_a_clean_commit_passes_and_says_that_it_had_no_transcripts(project):
    stage(project, {"app.py": "print('hello')\n"})
    done = project.retro("guard")
    assert done.stdout == "Passed.\n"
    assert "No transcripts" in done.stderr


def test_each_kind_has_its_place_and_key(project):
    text = f"é Initech\nLtd and ACME-42\ncd {HOME_PATH}/app; ls /tmp/{os.environ['USER']}/x\nUse {TOKEN}.\n"
    found = staged_hits(project, {"a.txt": text})
    assert places(found) == [
        ("config", "a.txt", 1, 3, 11),
        ("config", "a.txt", 2, 9, 7),
        ("path", "a.txt", 3, 4, len(HOME_PATH)),
        ("user", "a.txt", 3, 32, 6),
        ("secret", "a.txt", 4, 5, len(TOKEN)),
    ]
    assert [hit["key"] for hit in found[:2]] == ["customer", "ticket"]
    shown = project.retro("guard", code=3).stdout
    assert not [private for private in ("Initech", "ACME", "mallory", "tester", TOKEN) if private in shown]


def test_it_reads_the_stage_and_not_the_work_tree(project):
    stage(project, {"a.txt": "clean\n", "b.txt": "Globex\n"})
    project.write({"a.txt": "Globex\n", "b.txt": "clean\n"})
    (project.root / "sub").mkdir()
    assert [hit["path"] for hit in hits(project, cwd=project.root / "sub")] == ["b.txt"]


def test_old_lines_deletions_and_renames_add_nothing(project):
    body = "".join(f"line {number}\n" for number in range(20))
    project.commit({"kept.txt": "Globex\n", "gone.txt": "ACME-1\n", "old.txt": f"Globex\n{body}"})
    project.git("rm", "-q", "gone.txt")
    project.git("mv", "old.txt", "new.txt")
    found = staged_hits(project, {"kept.txt": "top\r\nGlobex\r\n", "new.txt": f"Globex\n{body}ACME-2\n"})
    assert places(found) == [("config", "new.txt", 22, 1, 6)]


@pytest.mark.parametrize("options", [(), ("--object-format=sha256",)])
def test_a_first_commit(tmp_path, home, options):
    (tmp_path / "new").mkdir()
    project = Project(tmp_path / "new", home)
    project.git("init", "-q", *options)
    assert blocked(project, {"a.txt": "Globex\n"}) == {"a.txt"}


def test_diff_settings_do_not_blind_it(project):
    settings = {
        "color.ui": "always",
        "diff.external": "true",
        "diff.noprefix": "true",
        "diff.relative": "true",
    }
    for name, value in {**settings, "diff.hide.textconv": "true"}.items():
        project.git("config", name, value)
    project.commit({".gitattributes": "a.txt -diff\nb.txt diff=hide\n"})
    files = {"a.txt": "Globex", "b.txt": "Globex", "nul": f"\0x\0{TOKEN}\0", "cr": "a\rb\x0cGlobex"}
    files |= {"utf16": f"青空商事 {TOKEN}".encode("utf-16"), "utf32": "a Globex".encode("utf-32")}
    assert blocked(project, files) == set(files)


def test_odd_names_links_and_submodules(project):
    names = ["x b/y.md", "naïve file.txt", "-rf", "tab\there", 'quo"te', "new\nline", ":(top)*", "b\udcffd"]
    (project.root / "link").symlink_to(f"{HOME_PATH}/secret")
    stage(project, dict.fromkeys(names, "Globex\n"))
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    assert {hit["path"] for hit in hits(project)} == {*names, "link"}
    project.retro("guard", code=3)


def test_a_private_name_is_a_hit_and_is_masked(project, log):
    slug = first(12).replace(" ", "-")
    found = staged_hits(project, {"docs/globex-plan.md": "ACME-7\n", f"{slug}.txt": ""})
    assert [(hit["path"], hit["part"]) for hit in found] == [
        ("***.txt", "name"),
        ("docs/***-plan.md", "text"),
        ("docs/***-plan.md", "name"),
    ]
    assert "globex" not in project.retro("guard", code=3).stdout.lower()


def test_the_shared_config_may_hold_its_own_identifiers_and_no_others(project):
    config = "guard:\n  identifiers:\n    product: [Nimbus]\n"
    assert not blocked(project, {".retro.yaml": config})
    assert places(staged_hits(project, {".retro.yaml": f"{config}# for Globex\n"})) == [
        ("config", ".retro.yaml", 4, 7, 6)
    ]


def test_a_pattern_that_runs_away_is_stopped_and_is_no_pass(project):
    project.write(
        {".retro.local.yaml": "guard:\n  patterns:\n    slow: '(a|aa)+$'\n", "a.txt": "a" * 200 + "!"}
    )
    project.git("add", "a.txt")
    assert "guard.patterns.slow" in project.retro("guard", code=4).stderr
    project.write({".retro.local.yaml": "guard:\n  patterns:\n    vast: '((a{9999}){9999}){9999}'\n"})
    assert "guard.patterns.vast" in project.retro("guard", code=2).stderr


def test_a_file_past_the_limit_is_refused_until_it_is_allowed(project):
    stage(project, {"huge.bin": bytes((64 << 20) + 1)})
    assert "64 MiB" in project.retro("guard", code=4).stderr
    project.retro("guard", "allow", "huge.bin")
    project.retro("guard")


def test_outside_a_repository_it_cannot_check(project, tmp_path):
    assert "not a git repository" in project.retro("guard", code=4, cwd=tmp_path).stderr


def test_a_message_is_checked_without_what_git_takes_out(project, log):
    message = (
        f"Fix it\n\n{first(12)}\n# On branch globex\nSigned-off-by: A Person <a@globex.example>\n"
        f"# {'-' * 24} >8 {'-' * 24}\n-Globex\n"
    )
    project.write({"message": message})
    assert places(hits(project, "guard", "--message", "message")) == [
        ("transcript", "message", 3, 1, len(first(12)))
    ]
    project.retro("guard", "--message", "missing", code=4)


def test_windows_1252_bytes_hide_no_identifier(project):
    config = "guard:\n  identifiers:\n    customer: [Müller]\n"
    project.commit({".retro.yaml": config})
    files = {"old.txt": "für Müller\n".encode("cp1252"), "new.txt": "für Müller\n"}
    assert sorted(places(staged_hits(project, files))) == [
        ("config", name, 1, 5, 6) for name in sorted(files)
    ]
    project.write({".retro.yaml": config.encode("cp1252")})
    assert "UTF-8" in project.retro("guard", code=2).stderr


def test_the_command_that_it_offers_allows_a_file_named_like_an_option(project):
    stage(project, {"-notes.txt": f"{HOME_PATH}/app\n"})
    offered = project.retro("guard", code=3).stdout.partition("allow it: ")[2].splitlines()[0]
    project.run("sh", "-c", offered)
    project.retro("guard")


@pytest.mark.parametrize(
    ("text", "column", "length"),
    [
        ("newGlobexClient()", 4, 6),
        ("isInitechLtdOpen", 3, 10),
        ("MAX_INITECH_LTD_SEATS", 5, 11),
        ("HTTPGlobex2", 5, 6),
        ("initechltd.example", 1, 10),
        ("?q=Initech%20Ltd&a=1", 4, 13),
        ("to=%2Fglobex%2F", 7, 6),
        ("?q=Caf%C3%A9+Noir", 4, 14),
        ("?q=Initech%2520Ltd", 4, 15),
        ("at Cafe Noir", 4, 9),
        ("at Glöbex", 4, 6),
        ("cafeNoirMenu", 1, 8),
        ('"Caf\\u00e9 Noir"', 2, 14),
    ],
)
def test_an_identifier_is_found_however_code_spells_it(project, text, column, length):
    assert places(staged_hits(project, {"a.txt": text})) == [("config", "a.txt", 1, column, length)]


def test_a_name_is_not_found_inside_a_longer_word_or_encoded_data(project):
    assert not blocked(project, {"a.txt": "globexy antiglobex Tyrellian 100% q8ZxGlobexK2mP0wQ7vLd3Rj9Yb\n"})


@pytest.mark.parametrize(
    "listed",
    [
        "Acme, Umbrella, Inc.",
        '"Acme; Umbrella, Inc."',
        "|\n      Acme\n      Umbrella, Inc.",
        "\n      - Acme, Umbrella Inc",
    ],
)
def test_identifiers_need_no_brackets(project, listed):
    project.write({".retro.yaml": f"guard:\n  identifiers:\n    buyer: {listed}\n"})
    assert blocked(project, {"a": "Acme", "b": "Umbrella Inc", "c": "Other, Inc."}) == {"a", "b"}


def test_identifiers_on_bare_lines_are_refused_and_a_quoted_item_stays_whole(project):
    project.write({".retro.yaml": "guard:\n  identifiers:\n    buyer:\n      Acme\n      Umbrella\n"})
    assert "as one name" in project.retro("guard", code=2).stderr
    project.write({".retro.yaml": "guard:\n  identifiers:\n    buyer: ['Stone, Ann']\n"})
    assert blocked(project, {"a": "Stone, Ann", "b": "Ann"}) == {"a"}


def test_a_branch_is_no_path(project):
    user = os.environ["USER"]
    branches = [
        f"Merge pull request #7 from acme/{user}/fix-node.js",
        f"git push origin/{user}/v1.2",
        f"acme/{user}/a/b",
    ]
    paths = [f"backups/{user}/notes.txt", f"see data/{user}/ too", f"/srv/{user}/topic", f"..\\a\\{user}\\b"]
    found = staged_hits(project, {"a.txt": "\n".join([*branches, *paths])})
    assert [hit["line"] for hit in found] == [4, 5, 6, 7]


def test_plain_stand_ins_pass_in_tests_alone(project):
    values = ["s3cret", "hunter2", "P@ssw0rd!", "abc123def456", "wrong-pass-1"]
    text = "".join(f'password = "{value}"\n' for value in values)
    text += f'url = "https://ci:{values[0]}@db.example/a"\nhome = "{HOME_PATH.replace("mallory", "alice")}"\n'
    text += 'token = "ghp' + '_abcdefghijklmnopqrstuvwxyz0123456789"\n'
    tests = dict.fromkeys(["auth_test.go", "tests/auth.py", "src/auth.spec.ts", "AuthTest.java"], text)
    real = {"tests/a.py": TOKEN, "tests/b.py": f'password = "{noise(11)}7"', "tests/c.py": HOME_PATH}
    assert blocked(project, {**tests, **real, "latest.py": text}) == {*real, "latest.py"}


@pytest.mark.parametrize(
    "alphabet",
    [string.ascii_letters + string.digits, string.ascii_lowercase + string.digits, "0123456789abcdef"],
)
def test_a_generated_secret_is_not_taken_for_a_stand_in(alphabet):
    values = [noise(length, alphabet, seed) for length in (20, 32, 40) for seed in range(300)]
    assert not [value for value in values if is_stand_in(Match(0, len(value), "secret", ""), value, "")]


def test_a_key_that_is_made_to_be_published_passes(project):
    assert not blocked(project, {"app.js": f"const POSTHOG_API_KEY = 'phc_{noise(43)}'\n"})


def test_a_secret_that_the_file_holds_already_is_no_new_leak(project):
    project.commit({"a.py": f"first = '{TOKEN}'\n", "b.py": f"first = '{TOKEN}'\n"})
    other = TOKEN[:4] + noise(36, seed=1)
    files = {"a.py": f"again = '{TOKEN}'\n", "b.py": f"again = '{other}'\n", "c.py": TOKEN}
    assert blocked(project, files) == {"b.py", "c.py"}


def test_a_key_far_shorter_than_its_provider_issues_passes_in_tests_alone(project):
    short, whole = ("sk-ant" + f"-api03-{noise(length)}" for length in (32, 95))
    files = {"tests/whole.py": whole, "short.py": short}
    assert blocked(project, {**files, "tests/short.py": short}) == set(files)


def test_the_usual_name_of_a_folder_is_nobodys_home(project):
    assert not blocked(project, {"a.txt": "/home/src/app and /home/workspace/app\n"})
