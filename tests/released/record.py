"""Record what a release offers and stores: python -m tests.released.record CHECKOUT_OF_THE_RELEASE

It needs `gh` on the PATH, and that release's dependencies. The results are committed beside this file.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path

from tests.conftest import CACHE
from tests.released.tour import corrected, tour
from tests.support.forge import ForgeMock
from tests.support.logs import ClaudeLog
from tests.support.model_server import ModelServer, Turn
from tests.support.project import Project, sealed_environment

HERE = Path(__file__).parent
# Stores hold absolute paths. The tests unpack them at a path of this same length.
ROOT = Path("/tmp/released".ljust(140, "0"))
PRIVATE = "the launch of the orchard app moves to the ninth of March because the supplier is late"
ALLOWED = "Thanks to Globex."
SENTENCES = {
    "accepted": "Store prices as whole cents.",
    "undone": "Sort imports by module.",
    "rejected": "Write comments in French.",
    "shared": "Indent with three spaces.",
    "open": "Name migrations after their table.",
    "published": "Log in JSON lines.",
}
HINT = "use Alpha, not Beta"
PAID, BY_HAND = "Render charts on the server.", "Keep fixtures beside their tests."
DEFAULTS = "from retro.config.schema import Config; import dataclasses, json; print(json.dumps(dataclasses.asdict(Config())))"  # noqa: E501


def start(root, outer):
    shutil.rmtree(root, ignore_errors=True)
    (root / "home").mkdir(parents=True)
    (root / "home/.gitconfig").write_text("[user]\nname = Test Person\nemail = test@example.com\n")
    os.environ.clear()
    os.environ.update(sealed_environment(root / "home", outer), KF_RULE_CACHE_DIR=str(CACHE / "secret-rules"))
    return Project.create(root / "app", root / "home")


def reply(sentence, quote):
    """In the schema of the release's prompt."""
    prose = dict.fromkeys(("what_happened", "why", "how_to_apply", "cost_of_skipping"), "It cost a rewrite.")
    names = dict.fromkeys(("avoid", "prefer", "before", "folder", "skill"), "")
    kinds = {
        "category": "mistake-correction",
        "confidence": "solid",
        "severity": "medium",
        "area": "tool use",
    }
    rest = {"basis": "checked", "check": None, "destination": "project-rule", "steps": []}
    finding = {
        "evidence": [{"line": 3, "quote": quote}],
        "lesson": sentence,
        **prose,
        **names,
        **kinds,
        **rest,
    }
    return json.dumps({"friction": [finding], "learnings": []})


def said(project, words):
    log = ClaudeLog(project.home, project.root).user("Add the report.").assistant("Done.").user(words)
    log.save()
    return log


def fill_lessons(project, retro):
    ids = {name: retro("learn", text)["lessons"][0]["id"] for name, text in SENTENCES.items()}
    retro("accept", ids["accepted"], ids["undone"])
    retro("undo", ids["undone"])
    retro("reject", ids["rejected"])
    retro("reject", ids["shared"], "--share")
    ids["check"] = retro("learn", "Never run `yarn`.", "--to", "checkpoint")["lessons"][0]["id"]
    retro("accept", ids["check"])
    forge = ForgeMock("gh")
    forge.bare = ROOT / "origin.git"
    project.git("clone", "-q", "--bare", "--single-branch", project.root, forge.bare)
    project.git("config", "--global", f"url.{forge.bare}.insteadOf", f"{forge.url}.git")
    project.git("remote", "add", "origin", f"{forge.url}.git")
    retro("publish", ids["published"], "--yes", env=forge.environment(project.home))
    retro("ticket", ids["open"], "--yes", env=forge.environment(project.home))
    assert forge.requests and forge.tickets
    forge.close()
    project.git("remote", "remove", "origin")
    return ids


def fill_queue(project, retro, release):
    paid, by_hand, noted = (said(project, f"No, {words}") for words in ("on the server", "beside", "later"))
    with ModelServer() as server:
        turns = [Turn(reply(PAID, "on the server"))]
        server.respond = lambda received: turns.pop() if turns else Turn("Down", status=500)
        config = ROOT / "api.yaml"
        config.write_text(json.dumps({"api": {"base_url": f"{server.url}/v1", "model": "scripted"}}))
        project.retro("sweep", paid.id, "--extractor", "api", "--config", config, code=1, env=release)
    [part] = retro("prompt", by_hand.id)["prompts"]
    Path(part["reply"]).write_text(reply(BY_HAND, "beside"))
    note = {"format": 1, "log": str(noted.path), "project": str(project.root)}
    (project.home / ".local/state/retro/queue/notes").mkdir(exist_ok=True)
    (project.home / ".local/state/retro/queue/notes/1-1.json").write_text(json.dumps(note))
    return {"paid": paid.id, "by_hand": by_hand.id, "noted": noted.id}


def fill_stores(project, release):
    def retro(*words, env=None):
        return project.json(*words, env=release | (env or {}))

    project.commit({".retro.yaml": "max_open: 1\nguard:\n  identifiers:\n    customer: [Globex]\n"})
    ids = fill_lessons(project, retro)
    swept, gone = corrected(project), said(project, PRIVATE)
    said(project, HINT)
    ids["swept"] = retro("sweep")["lessons"][0]["id"]
    project.retro("init", "--personal", env=release)
    ids["personal"] = retro("learn", "Answer briefly.", "--to", "personal-rule")["lessons"][0]["id"]
    notes = swept.path.parent / "memory"
    notes.mkdir()
    (notes / "cache.md").write_text(
        "---\nname: n\ndescription: d\n---\nSeed the cache before any benchmark.\n"
    )
    ids["promoted"] = retro("promote")["lessons"][0]["id"]
    project.write({"thanks.txt": f"{ALLOWED}\n"})
    project.git("add", "thanks.txt")
    project.retro("guard", "allow", "thanks.txt:1", env=release)
    project.git("rm", "-qf", "thanks.txt")
    gone.path.unlink()
    (project.home / ".local/state/retro/consent.json").write_text('{"format": 1, "claude": true}')
    sessions = fill_queue(project, retro, release)
    lessons = retro("list", "--all")["lessons"]
    return {"ids": ids, "sessions": {**sessions, "swept": swept.id}, "lessons": lessons, "time": time.time()}


def crash_an_accept(home, release):
    project = Project.create(ROOT / "crashed", home)
    [lesson] = project.json("learn", SENTENCES["open"], env=release)["lessons"]
    hook = project.root / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\nkill -9 0\n")
    hook.chmod(0o755)
    accept = [sys.executable, "-P", "-m", "retro", "accept", lesson["id"]]
    subprocess.run(accept, cwd=project.root, env=os.environ | release, start_new_session=True)
    hook.unlink()


def packed(entry):
    skipped = entry.name.endswith((".sample", ".cache", "glab-cli", "state/gh"))
    return None if skipped else entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(checkout):
    outer, release = dict(os.environ), {"PYTHONPATH": str(Path(checkout).resolve())}
    project = start(ROOT, outer)
    contract = {
        "flags": json.loads(project.run(sys.executable, "-P", HERE / "flags.py", env=release).stdout),
        "config": json.loads(project.run(sys.executable, "-P", "-c", DEFAULTS, env=release).stdout),
        "runs": tour(project, release),
    }
    project = start(ROOT, outer)
    contract["stored"] = fill_stores(project, release)
    crash_an_accept(project.home, release)
    (HERE / "contract.json").write_text(json.dumps(contract, indent=0) + "\n")
    with tarfile.open(HERE / "stores.tar.xz", "w:xz") as archive:
        archive.add(ROOT, ".", filter=packed)
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    main(sys.argv[1])
