"""Fetching the models, against a stand-in for the hub on this machine."""

import hashlib
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from retro.confront.models.hub import PAIR_MODEL, Unavailable
from retro.confront.models.hub import obtain as obtain_model

CONTENT = bytes(range(256)) * 12_000
OBTAIN = f"""
from argparse import Namespace
from retro.cli.context import open_workspace
from retro.confront.models import hub
file = hub.ModelFile("weights", {len(CONTENT)}, "{hashlib.sha256(CONTENT).hexdigest()}")
try:
    print(hub.obtain(open_workspace(Namespace(config=[])), hub.Model("some/tiny", "abc123", (file,))))
except hub.Unavailable as cause:
    print(cause)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self, start=0):
        self.server.tokens.add(self.headers["Authorization"])
        self.server.requests.append((self.command, start))
        self.send_response(self.server.status or (206 if start else 200))
        self.send_header("Content-Length", len(CONTENT) - start)
        self.send_header("ETag", '"tag"')
        self.send_header("X-Repo-Commit", "abc123")
        self.end_headers()

    def do_GET(self):
        if "/resolve/" not in self.path:
            self.send_error(404)
            return
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.do_HEAD(start)
        self.wfile.write(CONTENT[start : self.server.cut])
        self.server.cut = None

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.status, server.cut = [], None, None
        server.tokens = set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def configure(project, text):
    (project.home / ".config/retro").mkdir(parents=True, exist_ok=True)
    (project.home / ".config/retro/config.yaml").write_text(text)


def obtain(project):
    return project.run(sys.executable, "-c", OBTAIN).stdout.strip()


def test_a_broken_download_is_taken_up_with_the_token_and_is_not_made_again(project, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    hub.cut = 2_500_000
    folder = project.home / ".cache/retro/models/tiny"
    assert obtain(project) == obtain(project) == str(folder)
    assert (folder / "weights").read_bytes() == CONTENT
    assert [method for method, _ in hub.requests] == ["HEAD", "GET", "GET"]
    assert hub.tokens == {"Bearer made-up"}


def test_a_large_download_asks_first_and_names_the_alternative(project, hub):
    questions = []
    ws = project.workspace()._replace(ask=lambda question: questions.append(question) or False)
    with pytest.raises(Unavailable, match="declined"):
        obtain_model(ws, PAIR_MODEL)
    assert "879 MB" in questions[0] and "--judge" in questions[0]
    assert hub.requests == []


def test_a_file_that_was_damaged_on_disk_is_fetched_again(project, hub):
    weights = project.home / ".cache/retro/models/tiny/weights"
    obtain(project)
    weights.write_bytes(CONTENT[::-1])
    obtain(project)
    assert weights.read_bytes() == CONTENT


@pytest.mark.parametrize(("status", "cause"), [(None, "pinned checksum"), (503, "503")])
def test_a_bad_download_falls_back_to_words_after_one_try(project, hub, status, cause):
    hub.status = status
    done = project.spawn("confront", "Use yarn.")  # the hub's library reads its settings on import
    assert done.stdout.startswith("NEW (unsure)")
    assert cause in done.stderr
    assert len(hub.requests) == (1 if status else 2)
    assert not list(project.home.glob(".cache/retro/models/*/tokenizer.json*"))


def test_nothing_is_fetched_when_the_person_says_so(project, hub):
    assert "HF_HUB_OFFLINE" in project.retro("confront", "Use yarn.", env={"HF_HUB_OFFLINE": "1"}).stderr
    configure(project, "models:\n  download: false\n")
    assert "downloads nothing" in project.retro("confront", "Use yarn.").stderr
    assert hub.requests == []


def test_a_named_folder_is_verified_and_never_written(project, hub):
    configure(project, "models:\n  folder: ~/models\n")
    weights = project.home / "models/tiny/weights"
    assert f"{weights} is missing" in obtain(project)
    weights.parent.mkdir(parents=True)
    weights.write_bytes(b"other")
    assert "is not the pinned file" in obtain(project)
    weights.write_bytes(CONTENT)
    assert obtain(project) == str(weights.parent)
    assert hub.requests == []
