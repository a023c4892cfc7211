"""Fire the capture hook, and look at what it left."""

import json

ON = {"RETRO_CAPTURE": "on"}


def payload(log):
    return json.dumps({"session_id": log.id, "transcript_path": str(log.save()), "cwd": log.cwd})


def fire(project, log, event="session-end", env=ON):
    assert project.retro("hook", event, stdin=payload(log), env=env).stdout == ""


def queued(project):
    return [entry["id"] for entry in project.json("queue")["sessions"]]


def state_files(project, holding=""):
    files = (project.home / ".local/state").rglob("*")
    return [file for file in files if file.is_file() and holding.encode() in file.read_bytes()]
