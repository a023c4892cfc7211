"""Fixtures for tests in which retro asks a model."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.agents.model import Model
from tests.support.model_server import ModelServer


@pytest.fixture
def server(monkeypatch, tmp_path):
    # The library would parse every root certificate at each call, and the server speaks plain HTTP.
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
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
        Path(folder, name).write_text(f"#!{sys.executable} -S\nimport json, os, subprocess, sys\n{source}\n")
        Path(folder, name).chmod(0o755)

    return install


@pytest.fixture
def fake_claude(fake_client, server, model):
    """A quick `claude` that passes its prompt on to the scripted model. urllib would double its time."""
    fake_client(
        "claude",
        rf"""import socket
body = json.dumps({{"model": "fake", "messages": [sys.stdin.read()]}}).encode()
link = socket.socket()
link.connect({server.server_address})
link.sendall(b"POST /v1/chat/completions HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
reply = link.makefile("rb").read().partition(b"\r\n\r\n")[2]
answer = json.loads(reply)["choices"][0]["message"]["content"]
print(json.dumps({{"result": answer, "total_cost_usd": 0.25, "usage": {{"input_tokens": 900}}}}))""",
    )
    return model
