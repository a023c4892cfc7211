"""Fetching the models, against a stand-in for the hub on this machine."""

import hashlib
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

CONTENT = bytes(range(256)) * 12_000
OBTAIN = f"""
from argparse import Namespace
from retro.cli.context import open_workspace
from retro.confront import hub
file = hub.ModelFile("weights", {len(CONTENT)}, "{hashlib.sha256(CONTENT).hexdigest()}")
try:
    print(hub.obtain(open_workspace(Namespace(config=[])), hub.Model("some/tiny", "abc123", (file,))))
except hub.Unavailable as cause:
    print(cause)
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append((self.path, start))
        self.send_response(self.server.status or (206 if start else 200))
        self.send_header("Content-Length", len(CONTENT) - start)
        self.end_headers()
        self.wfile.write(CONTENT[start : self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.status, server.cut = [], None, None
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


def test_a_broken_download_goes_on_where_it_stopped_and_is_not_made_again(project, hub):
    hub.cut = 2_500_000
    assert "failed" in obtain(project)
    hub.cut = None
    folder = project.home / ".cache/retro/models/tiny"
    assert obtain(project) == obtain(project) == str(folder)
    assert (folder / "weights").read_bytes() == CONTENT
    assert hub.requests == [("/some/tiny/resolve/abc123/weights", start) for start in (0, 2 << 20)]


def test_a_file_that_was_damaged_on_disk_is_fetched_again(project, hub):
    weights = project.home / ".cache/retro/models/tiny/weights"
    obtain(project)
    weights.write_bytes(CONTENT[::-1])
    obtain(project)
    assert weights.read_bytes() == CONTENT


@pytest.mark.parametrize(("status", "cause"), [(None, "pinned checksum"), (503, "503")])
def test_a_bad_download_falls_back_to_words_after_one_try(project, hub, status, cause):
    hub.status = status
    done = project.retro("confront", "Use yarn.")
    assert done.stdout.startswith("NEW (unsure)")
    assert cause in done.stderr
    assert len(hub.requests) == 1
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
