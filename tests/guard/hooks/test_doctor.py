"""`retro doctor`."""


def running(project):
    return {hook["name"] for hook in project.json("doctor")["guard"]["hooks"] if hook["runs"]}


def test_it_says_whether_git_will_really_run_the_guard(project):
    assert not running(project)
    project.retro("guard", "install")
    assert project.json("doctor")["guard"]["runs"]
    (project.root / ".git/hooks/pre-push").chmod(0o644)
    project.write({".git/hooks/commit-msg": "#!/bin/sh\n# retro guard was here\n"})
    assert running(project) == {"pre-commit", "pre-merge-commit"}
    project.git("config", "core.hooksPath", "elsewhere")
    assert not running(project)
    assert "core.hooksPath" in project.retro("doctor").stdout


def test_it_lists_logs_and_what_each_agent_loads_and_writes_nothing(project, home, log):
    project.commit({"CLAUDE.md": "@docs/style.md\n", "docs/style.md": "- Use tabs.\n"})
    report = project.json("doctor")
    assert {logs["agent"]: logs["sessions"] for logs in report["logs"] if logs["size"]} == {"claude-code": 1}
    loads = {agent: [file["path"] for file in files] for agent, files in report["memory"].items()}
    assert loads == {"claude-code": ["CLAUDE.md", "docs/style.md"], "codex": ["AGENTS.md"], "gemini": []}
    assert "through CLAUDE.md" in project.retro("doctor").stdout
    assert not (home / ".local/state/retro").exists()


def test_it_works_outside_a_repository(project, tmp_path):
    assert "not a git repository" in project.retro("doctor", cwd=tmp_path).stdout
