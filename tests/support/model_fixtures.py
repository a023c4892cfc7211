"""Fixtures for tests in which retro asks a model."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.agents.model import Model
from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def configure(home):
    """Adds top-level keys to the user's config."""
    settings = {}

    def write(**keys):
        settings.update(keys)
        (home / ".config/retro").mkdir(parents=True, exist_ok=True)
        (home / ".config/retro/config.yaml").write_text(json.dumps(settings))

    return write


@pytest.fixture
def model(server, configure):
    """The scripted model, set up as the `api` endpoint."""
    server.respond = Model()
    configure(api={"base_url": f"{server.url}/v1", "model": "scripted"})
    return server.respond


@pytest.fixture
def fake_client(tmp_path, monkeypatch):
    """`fake_client("claude", source)` puts a Python program of that name on the PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(name, source):
        Path(folder, name).write_text(f"#!{sys.executable}\nimport json, os, subprocess, sys\n{source}\n")
        Path(folder, name).chmod(0o755)

    return install


@pytest.fixture
def fake_claude(fake_client, server, model):
    """A quick `claude` that passes its prompt on to the scripted model."""
    fake_client(
        "claude",
        f"""from urllib.request import urlopen
body = json.dumps({{"model": "fake", "messages": [sys.stdin.read()]}}).encode()
answer = json.load(urlopen("{server.url}/v1/chat/completions", body))["choices"][0]["message"]["content"]
print(json.dumps({{"result": answer, "total_cost_usd": 0.25, "usage": {{"input_tokens": 900}}}}))""",
    )
    return model
