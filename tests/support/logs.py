"""Builders of made-up agent logs, in the shapes that the real clients write."""

import json
import os
import re
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected "
    "(eg. if it was a file edit, the new_string was NOT written to the file). "
)
STEP_SECONDS = 2


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode())
    return path


class Log:
    """Each method adds records and returns the log. `start` is a datetime or epoch seconds."""

    path: Path

    def __init__(self, home, cwd, session_id=None, start=None):
        self.home, self.cwd = Path(home), str(cwd)
        self.id = session_id or str(uuid.uuid4())
        self.now = start.timestamp() if isinstance(start, datetime) else start or time.time() - 1800
        self.records = []

    @property
    def line(self):
        """The line of the record added last."""
        return len(self.records)

    def wait(self, seconds):
        self.now += seconds
        return self

    def raw(self, record):
        self.records.append(record)
        return self

    def save(self):
        """Write the log, again if it has grown, dated as its last record."""
        write_lines(self.path, self.records)
        os.utime(self.path, (self.now, self.now))
        return self.path


class ClaudeLog(Log):
    def __init__(self, home, cwd, session_id=None, start=None, branch="main", parent=None):
        """With a `parent` log, this is the log of a subagent of it."""
        super().__init__(home, cwd, session_id, start)
        self.branch, self.parent, self.last = branch, parent, None
        folder = self.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", self.cwd)
        self.path = folder / (
            f"{parent.id}/subagents/agent-{self.id}.jsonl" if parent else f"{self.id}.jsonl"
        )

    def add(self, kind, **fields):
        previous, self.last = self.last, str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.id}:{self.line}"))
        self.now += STEP_SECONDS
        return self.raw(
            {
                "parentUuid": previous,
                "isSidechain": bool(self.parent),
                "type": kind,
                **fields,
                "uuid": self.last,
                "timestamp": iso(self.now),
                "cwd": self.cwd,
                "sessionId": (self.parent or self).id,
                "version": "2.1.358",
                "gitBranch": self.branch,
            }
        )

    def user(self, text, **fields):
        return self.add("user", message={"role": "user", "content": text}, **fields)

    def assistant(self, text):
        return self._block({"type": "text", "text": text})

    def call(self, tool, arguments, output="", error=False, seconds=1, **fields):
        """Any tool call and its result; `fields` go on the result's record."""
        call_id = f"toolu_{self.id[:8]}_{self.line}"
        self._block({"type": "tool_use", "id": call_id, "name": tool, "input": arguments})
        self.now += seconds - STEP_SECONDS
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": error}
        return self.user([result], **fields)

    def shell(self, command, output="", exit_code=0, seconds=1):
        text = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.call("Bash", {"command": command}, text, bool(exit_code), seconds)

    def edit(self, path, old="old", new="new"):
        arguments = {"file_path": str(Path(self.cwd, path)), "old_string": old, "new_string": new}
        return self.call("Edit", arguments, "The file has been updated.")

    def write(self, path, content=""):
        return self.call(
            "Write", {"file_path": str(Path(self.cwd, path)), "content": content}, "File created."
        )

    def read(self, path, content=""):
        return self.call("Read", {"file_path": str(Path(self.cwd, path))}, content)

    def grep(self, pattern, output=""):
        return self.call("Grep", {"pattern": pattern}, output)

    def skill(self, name):
        return self.call("Skill", {"skill": name}, f"Launching skill: {name}")

    def reject(self, command, feedback=None):
        """The person refuses a command, with words or with Esc."""
        if feedback:
            text = f"{REFUSED}To tell you how to proceed, the user said:\n{feedback}"
            fields = {"userFeedback": feedback, "permissionDecision": {"source": "user_reject"}}
        else:
            text = f"{REFUSED}STOP what you are doing and wait for the user to tell you how to proceed."
            fields = {"toolDenialByPerson": True}
        self.call("Bash", {"command": command}, text, True, toolDenialKind="user-rejected", **fields)
        return self if feedback else self.interrupt(" for tool use")

    def interrupt(self, what=""):
        return self.user([{"type": "text", "text": f"[Request interrupted by user{what}]"}])

    def queued(self, text):
        """Words typed while the agent was at work."""
        return self.add(
            "attachment", attachment={"type": "queued_command", "prompt": text, "commandMode": "prompt"}
        )

    def loaded(self, path, text):
        files = [{"path": str(Path(self.cwd, path)), "type": "Project", "content": text}]
        return self.add("attachment", attachment={"type": "instructions", "files": files})

    def title(self, title):
        return self.raw({"type": "custom-title", "customTitle": title, "sessionId": self.id})

    def fork(self):
        """A new session that starts with a copy of this one's records."""
        copy = ClaudeLog(self.home, self.cwd, start=self.now + 60, branch=self.branch)
        copy.records = [{**record, "sessionId": copy.id} for record in self.records]
        copy.last = self.last
        return copy

    def _block(self, block):
        usage = {"input_tokens": 80, "output_tokens": 20}
        message = {
            "id": f"msg_{self.id[:8]}_{self.line}",
            "role": "assistant",
            "content": [block],
            "usage": usage,
        }
        return self.add("assistant", message=message)


class CodexLog(Log):
    def __init__(self, home, cwd, session_id=None, start=None, branch="main"):
        super().__init__(home, cwd, session_id, start)
        day = datetime.fromtimestamp(self.now, UTC)
        self.path = self.home / f".codex/sessions/{day:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        self.add("session_meta", id=self.id, cwd=self.cwd, source="cli", git={"branch": branch})

    def add(self, kind, **payload):
        self.now += STEP_SECONDS
        return self.raw({"timestamp": iso(self.now), "type": kind, "payload": payload})

    def user(self, text):
        self._message("user", "input_text", text)
        return self.add("event_msg", type="user_message", message=text)

    def assistant(self, text):
        self.add("event_msg", type="agent_message", message=text)
        return self._message("assistant", "output_text", text)

    def call(self, tool, arguments, output="", seconds=1):
        call_id = f"call_{self.id[:8]}_{self.line}"
        self.add(
            "response_item", type="function_call", name=tool, call_id=call_id, arguments=json.dumps(arguments)
        )
        self.now += seconds - STEP_SECONDS
        return self.add("response_item", type="function_call_output", call_id=call_id, output=output)

    def shell(self, command, output="", exit_code=0, seconds=1):
        text = f"Wall time: {seconds} seconds\nProcess exited with code {exit_code}\nOutput:\n{output}"
        return self.call("exec_command", {"cmd": command}, text, seconds)

    def edit(self, path, old="old", new="new"):
        call_id = f"call_{self.id[:8]}_{self.line}"
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
        self.add("response_item", type="custom_tool_call", name="apply_patch", call_id=call_id, input=patch)
        return self.add("response_item", type="custom_tool_call_output", call_id=call_id, output="Success.")

    def read(self, path, content=""):
        return self.shell(f"cat {path}", content)

    def reject(self, command, feedback=None):
        self.call("exec_command", {"cmd": command}, "exec command rejected by user")
        return self.user(feedback) if feedback else self

    def interrupt(self):
        return self.add("event_msg", type="turn_aborted", reason="interrupted")

    def loaded(self, path, text):
        """Codex logs the text, and the folder but not the file's name."""
        header = f"# AGENTS.md instructions for {Path(self.cwd, path).parent}"
        return self._message("user", "input_text", f"{header}\n\n<INSTRUCTIONS>\n{text}\n</INSTRUCTIONS>")

    def _message(self, role, kind, text):
        return self.add("response_item", type="message", role=role, content=[{"type": kind, "text": text}])
