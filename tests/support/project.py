"""A real repository in a sealed HOME, and the installed `retro` run inside it."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from threading import current_thread, main_thread

from tests.support.in_process import call_main

RULES = "# Rules\n\n- Keep commits small.\n"


def sealed_environment(home, outer):
    return {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "USER": "tester",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *_without_agents(outer["PATH"])]),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_EDITOR": "false",
        "HF_HUB_OFFLINE": "1",
        **{name: outer[name] for name in ("SYSTEMROOT", "TMPDIR") if name in outer},
    }


def _without_agents(path):
    """PATH without the folders that offer a real agent client, unless git lives there too."""

    def holds(folder, *names):
        return any(Path(folder, name).exists() for name in names)

    return [f for f in path.split(os.pathsep) if holds(f, "git") or not holds(f, "claude", "codex", "gemini")]


@dataclass
class Project:
    root: Path
    home: Path

    @classmethod
    def create(cls, root, home, files=None):
        root.mkdir(parents=True, exist_ok=True)
        project = cls(root, home)
        # Copying git's sample hooks is most of the cost of a new repository.
        project.git("init", "-q", "-b", "main", "--template=")
        for folder in ("hooks", "info"):
            (root / ".git" / folder).mkdir(exist_ok=True)
        project.commit({"AGENTS.md": RULES} if files is None else files, "start")
        return project

    def run(self, *command, code=0, stdin="", env=None, cwd=None):
        """Run a program here, and require exit `code` (None takes any)."""
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd or self.root,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env={**os.environ, **(env or {})},
            timeout=900,
        )
        return self._checked(done, code)

    def _checked(self, done, code):
        crash = self.home / ".local/state/retro/crash.log"
        assert not crash.exists(), crash.read_text()
        assert "Traceback" not in done.stderr, done.stderr
        assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.rstrip("\n")

    def retro(self, *args, code=0, stdin="", env=None, cwd=None):
        """Call retro's `main()` in this process, and require exit `code` (None takes any)."""
        # Runs side by side, and settings of the interpreter, need a process of their own.
        if current_thread() is not main_thread() or any(name.startswith("PYTHON") for name in env or {}):
            return self.spawn(*args, code=code, stdin=stdin, env=env, cwd=cwd)
        return self._checked(call_main(args, stdin, env or {}, cwd or self.root), code)

    def spawn(self, *args, **options):
        """Run retro as a process of its own, for a test that is about the process."""
        return self.run(sys.executable, "-P", "-m", "retro", *args, **options)

    def json(self, *args, **options):
        return json.loads(self.retro(*args, "--json", **options).stdout)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def commit(self, files, message="change"):
        self.write(files)
        self.git("add", "-A")
        summary = self.git("-c", "core.abbrev=no", "commit", "--allow-empty", "-m", message)
        return re.search(r" ([0-9a-f]{40,})\] ", summary)[1]

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads/retro").split()

    def workspace(self):
        """For tests of a layer below the command line."""
        from argparse import Namespace

        from retro.cli.context import open_workspace

        return open_workspace(Namespace(config=[]), self.root)
