import pytest

from retro.core.config.schema import PERSONAL_KEYS

CLEAN = "max_open: 3\ncommit:\n  signoff: false\nguard:\n  identifiers:\n    customer: [Globex, 0012345]\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        b"\xef\xbb\xbf" + CLEAN.encode(),
        b"# caf\xe9\n\n" + CLEAN.encode().rstrip(),
        CLEAN.replace("  ", "\t").encode(),
        CLEAN.replace("  ", "\xa0\xa0").replace(": ", ":\xa0").encode(),
        CLEAN.replace("max_open", "Max-Open").replace("false", "No").encode(),
    ],
)
def test_a_config_as_people_save_it_reads_as_the_clean_one(project, saved):
    project.write({".retro.yaml": saved})
    config = project.workspace().config
    assert (config.max_open, config.commit.signoff) == (3, False)
    assert config.guard.identifiers == {"customer": ("Globex", "0012345")}


def test_later_files_win_and_identifiers_add_up(project):
    own = project.home / ".config/retro/config.yaml"
    own.parent.mkdir(parents=True)
    own.write_text("max_open: 7\napply: safe\nguard: {identifiers: {customer: Initech}}\n")
    project.write({".retro.yaml": CLEAN, ".retro.local.yaml": "max_open: 5\n"})
    config = project.workspace().config
    assert (config.max_open, config.apply) == (5, "safe")
    assert config.guard.identifiers["customer"] == ("Initech", "Globex", "0012345")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b"\nguard:\n  identifers: {}\n", [":3:", "`guard.identifiers`"]),
        (b"max_open: many\n", [":1:", "whole number"]),
        (b"guard:\n  patterns:\n    t: '('\n", [":3:", "regular expression"]),
        (b"lessons_dir: ../out\n", ["inside the repository"]),
        (b"memory_dir: .GIT/hooks\n", ["inside the repository"]),
        (b"guard:\n  identifiers:\n    c: [M\xfcller]\n", [":3:", "UTF-8"]),
        (b"- a list\n", ["must hold keys"]),
        (b"[" * 50_000, ["not valid YAML"]),
        (b"#" * (2 << 20), ["1 MiB"]),
    ],
    ids=range(9),
)
def test_a_wrong_config_names_the_place_and_the_fix(project, text, expected):
    project.write({".retro.yaml": text})
    said = project.retro("list", code=2).stderr
    assert all(part in said for part in expected), said


@pytest.mark.parametrize("name", [".retro.yaml", ".retro.local.yaml"])
def test_a_committed_file_cannot_set_a_personal_key(project, name):
    for key in sorted(PERSONAL_KEYS):
        project.commit({name: f"{key}: x\n"})
        assert f"cannot set `{key}`" in project.retro("list", code=2).stderr
