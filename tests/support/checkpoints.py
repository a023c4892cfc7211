"""Publishing sessions on a repository's checkpoint branch, as the Entire CLI does."""

import json
from hashlib import sha256

from retro.sessions.times import utc

BRANCH = "entire/checkpoints/v1"
REMOTE = f"refs/remotes/origin/{BRANCH}"


def commit_files(project, files, ref=REMOTE):
    """Add files to that branch, with no checkout."""
    env = {"GIT_INDEX_FILE": str(project.root / ".git/checkpoints.index")}
    parent = project.git("for-each-ref", "--format=%(objectname)", ref).strip()
    project.git("read-tree", parent or "--empty", env=env)
    for path, text in files.items():
        blob = project.git("hash-object", "-w", "--stdin", stdin=text).strip()
        project.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", env=env)
    tree = project.git("write-tree", env=env).strip()
    commit = project.git("commit-tree", "-m", "Checkpoint", *(["-p", parent] if parent else []), tree)
    project.git("update-ref", ref, commit.strip())


def publish(project, session, path, ref=REMOTE, keep=False):
    """Move the log at `path` onto the branch, and give its folder there."""
    text = path.read_text()
    digest = sha256(text.encode()).hexdigest()
    folder = f"{digest[:2]}/{digest[2:12]}/0"
    metadata = {"session_id": session, "created_at": utc(path.stat().st_mtime + 1)}
    commit_files(
        project, {f"{folder}/full.jsonl": text, f"{folder}/metadata.json": json.dumps(metadata)}, ref
    )
    if not keep:
        path.unlink()
    return folder
