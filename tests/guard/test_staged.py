"""The guard judges what a commit adds, however git is set up and whatever the files are called."""

import os

import pytest

from tests.guard.samples import HOME_PATH, TOKEN, blocked, first, hits, places, stage, staged_hits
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
