"""As a user installs it: outside the checkout, from a wheel or a git URL."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import OUTER

ROOT = Path(__file__).parents[2]
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        "RETRO_TEST_INSTALLERS" not in OUTER, reason="set RETRO_TEST_INSTALLERS, with pipx and uv installed"
    ),
]


def python(*words, **env):
    """With the person's own settings and caches for the package index."""
    subprocess.run([sys.executable, "-m", *map(str, words)], env={**OUTER, **env}, check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    python("pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def with_pip(source, folder):
    python("venv", "--without-pip", folder)
    python("pip", "--python", folder / "bin/python", "install", "--quiet", "--no-compile", source)


def with_pipx(source, folder):
    places = {
        "PIPX_HOME": str(folder),
        "PIPX_BIN_DIR": str(folder / "bin"),
        "PIPX_MAN_DIR": str(folder / "man"),
    }
    python("pipx", "install", "--quiet", source, **places)


def with_uv(source, folder):
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    python("uv", "tool", "install", "--quiet", "--python", sys.executable, source, **places)


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("install", [with_pip, with_pipx, with_uv])
def test_the_demo_runs_and_the_hooks_guard(project, tmp_path, request, install, source):
    install(
        request.getfixturevalue("wheel") if source == "wheel" else f"git+{ROOT.as_uri()}", tmp_path / "tool"
    )
    env = {"PATH": os.pathsep.join([str(tmp_path / "tool/bin"), os.defpath]), "TMPDIR": str(tmp_path)}
    request.getfixturevalue("models")
    assert "CONFLICTS" in project.run("retro", "demo", env=env).stdout
    project.run("retro", "guard", "install", env=env)
    project.write(
        {".retro.local.yaml": "guard: {identifiers: {customer: [Globex]}}\n", "a.txt": "For Globex\n"}
    )
    project.git("add", "a.txt")
    assert "a.txt:1:5: config" in project.run("git", "commit", "-m", "Add", code=1, env=env).stderr


def test_the_readmes_first_command_needs_only_python_and_git(tmp_path):
    subprocess.run(["git", "clone", "-q", ROOT, tmp_path / "clone"], check=True)
    index = {
        name: value
        for name, value in OUTER.items()
        if name.startswith(("PIP_", "SSL_")) or "PROXY" in name.upper()
    }
    command = [sys.executable, "bootstrap.py", "demo"]
    env = {**os.environ, **index, "TMPDIR": str(tmp_path)}
    shown = subprocess.run(
        command, cwd=tmp_path / "clone", env=env, capture_output=True, text=True, check=True
    )
    assert "The repository is" in shown.stdout
