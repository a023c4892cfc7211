"""Compiles the secret rules into the package while pre-commit installs it, so that no commit waits for them.

pre-commit has no install step but `pip install .`. Any other build leaves the rules out, since they are
compiled for one processor; there `retro guard install` compiles them.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def is_for_pre_commit() -> bool:
    return Path(os.environ.get("VIRTUAL_ENV", "")).name.startswith("py_env-")


class CompileRules(BuildHookInterface):
    def dependencies(self) -> list[str]:
        scanner = [name for name in self.metadata.core.dependencies if name.startswith("kingfisher")]
        return scanner if is_for_pre_commit() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not is_for_pre_commit():
            return
        self._folder = tempfile.TemporaryDirectory()  # removed when the build ends
        command = [sys.executable, "-m", "retro.core.redact.ruleset", self._folder.name]
        subprocess.run(command, cwd=self.root, check=True)
        build_data["force_include"][self._folder.name] = "retro_hooks/secret-rules"
