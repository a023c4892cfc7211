"""One run of each command that reports, noting its exit code and the fields of its JSON."""

import json

from tests.support.logs import ClaudeLog

MEMORY = (
    "# Rules\n\n- Keep commits small.\n- Install packages with `npm`.\n\n## Git\n\n- Keep commits small.\n"
)
CONFIG = "guard:\n  identifiers:\n    customer: [Globex]\n"
CHECK = "format: 1\nrule: Use pnpm.\nkind: command\ncommand: yarn\n"
# The keys of these are data, not fields.
COUNTS = ("unknown_types", "unknown_shapes", "moments", "kinds")


def fields_of(value, prefix=""):
    """Such as "lessons[].target.line: int". A null stands for any type."""
    if isinstance(value, list):
        return {f"{prefix}: list"}.union(*(fields_of(item, f"{prefix}[]") for item in value))
    if isinstance(value, dict):
        inner = {} if prefix.rpartition(".")[2] in COUNTS else value
        return {f"{prefix}: dict"}.union(*(fields_of(item, f"{prefix}.{key}") for key, item in inner.items()))
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return {f"{prefix}: {kind}"}


def corrected(project):
    log = ClaudeLog(project.home, project.root).user("Add the padding helper.").shell("pip install left-pad")
    log.assistant("Done.").user("No, we use uv, not pip.").shell("git commit -m pad", "[main 1234567] pad")
    log.assistant("Done.").user("Never do that again, always keep those the way the other team has them")
    log.save()
    return log


def tour(project, env):
    """By command line: its exit code and its fields."""
    seen = {}

    def run(*words, stdin="", name=None):
        done = project.retro(*words, code=None, stdin=stdin, env=env)
        report = json.loads(done.stdout) if "--json" in words and done.stdout else {}
        seen[name or " ".join(words)] = {"code": done.returncode, "fields": sorted(fields_of(report))}
        return report

    project.commit({"AGENTS.md": MEMORY, ".retro.yaml": CONFIG, "memory/checks/no-yarn.yaml": CHECK})
    log = corrected(project)
    for command in ("sessions", "moments", "doctor", "queue", "audit"):
        run(command, "--json")
    run("spotlight", "pip", "--review-only", "--json")
    run("sweep", "--json")
    run("outcome", "--json")
    run("promote", "--json")
    run("promote", "--drain", "--json")
    run("confront", "Keep commits small.", "--json")
    _decide(run)
    run("effect", "--json")
    run("prompt", log.id, "--json", name="prompt ID")
    run("queue", "--json", name="queue, with a session")
    run("drop", log.id, "--json", name="drop ID")
    _guard(project, run)
    for wrong in (["accept", "nothing"], ["list", "--nothing"], ["learn", ""], ["sweep", "absent.jsonl"]):
        run(*wrong)
    return seen


def _decide(run):
    sentences = ("Name migrations after their table.", "Store prices as whole cents.")
    kept, refused = (run("learn", text, "--json", name="learn")["lessons"][0]["id"] for text in sentences)
    run("list", "--json")
    run("show", kept, "--json", name="show ID")
    run("edit", kept, "Name each migration after its table.", "--json", name="edit ID")
    run("ticket", kept, "--json", name="ticket ID")
    run("publish", kept, "--json", name="publish ID, with no remote")
    run("confirm", kept, "--json", name="confirm ID, of no hypothesis")
    run("reject", refused, "--json", name="reject ID")
    run("accept", kept, "--json", name="accept ID")
    run("restack", "--json")
    run("effect", "--json", name="effect, with a lesson")
    run("undo", kept, "--json", name="undo ID")
    run("list", "--all", "--json")


def _guard(project, run):
    run("guard", "--json", name="guard, with nothing staged")
    project.write({"notes.txt": "Thanks to Globex.\n"})
    project.git("add", "notes.txt")
    run("guard", "--json")
    run("guard", "--message", "notes.txt", "--json")
    run("guard", "--range", "HEAD~1..HEAD", "--json")
    run("guard", "--range", "nothing..HEAD")
    run("check", "notes.txt", "--json")
    run("checks", "--json")
    run("guard", "allow", "notes.txt:1")
    run("guard", "install")
    run("guard", "uninstall")
    for command in ("yarn add left-pad", "ls"):
        call = {"cwd": str(project.root), "tool_name": "Bash", "tool_input": {"command": command}}
        run("hook", "pre-tool-use", stdin=json.dumps(call), name=f"hook pre-tool-use: {command}")
    run("hook", "session-end", stdin="not JSON")
    run("init")
