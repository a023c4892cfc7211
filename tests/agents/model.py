"""A scripted model. It answers retro's real prompts, citing whichever line holds a finding's quote."""

import json
import re
from pathlib import Path

from retro.core.records.session import OWN_SESSION_MARK
from tests.support.logs import ClaudeLog
from tests.support.model_server import Turn
from tests.support.writer import WRITE_MARK, all_new

CHECKOUT = Path(__file__).parents[2]
CORRECTION = "No, that is wrong: we use pnpm here and never npm, because the lock file belongs to it."
RULE = "Install packages with `pnpm`, not `npm`."
MARKS = {
    "write": WRITE_MARK,
    "combine": "were read in parts, and each part",
    "judge": "find the rule that bears",
    "reword": "Each was refused",
}


def corrected(project, kind=ClaudeLog, **options):
    log = kind(project.home, project.root, **options).user("Add the date library")
    return log.shell("npm install dayjs").assistant("Installed.").user(CORRECTION).shell("pnpm add dayjs")


def finding(lesson=RULE, quote="we use pnpm here", line=None, **fields):
    return {
        "evidence": [{"line": line, "quote": quote}],
        "lesson": lesson,
        "what_happened": "A dependency went in through the wrong package manager.",
        "why": "Two managers leave two lock files.",
        "how_to_apply": "Reach for it whenever a dependency changes.",
        "cost_of_skipping": "A stray lock file has to be cleaned up.",
        "category": "mistake-correction",
        "confidence": "solid",
        "severity": "medium",
        "area": "tool use",
        "basis": "checked",
        "check": None,
        "destination": "project-rule",
        **dict.fromkeys(("same_as", "avoid", "prefer", "before", "folder", "skill"), ""),
        "steps": [],
        **fields,
    }


def task_of(prompt):
    if OWN_SESSION_MARK not in prompt:
        return "chat"
    return next((task for task, mark in MARKS.items() if mark in prompt), "extract")


class Model:
    def __init__(self):
        self.friction = [finding()]
        self.learnings = []
        self.ruling = {"tag": "NEW", "rule": 0}  # `rule` may be a part of the rule's text
        self.rewording = {}
        self.combining = {"groups": [], "withdrawn": []}
        self.instead = {}  # a Turn by (task, how many of that task came before)
        self.prompts = {task: [] for task in (*MARKS, "extract", "chat")}
        self.write = all_new

    def __call__(self, received):
        task = task_of(received.text)
        self.prompts[task].append(received.text)
        if turn := self.instead.get((task, len(self.prompts[task]) - 1)):
            return turn
        if task == "chat":
            return Turn("Done.")
        reply = getattr(self, task)(received.text)
        if "StructuredOutput" in received.tools:
            return Turn(tool="StructuredOutput", arguments=reply)
        return Turn(json.dumps(reply))

    def extract(self, prompt):
        """A finding with no line is given only where its quote is in the prompt."""
        lists = {"friction": self.friction, "learnings": self.learnings}
        return {name: [y for x in found if (y := _cited(x, prompt))] for name, found in lists.items()}

    def combine(self, prompt):
        return self.combining

    def judge(self, prompt):
        ruling = {"reason": "Compared.", "sure": True, "merged": "", **self.ruling}
        if isinstance(ruling["rule"], str):
            ruling["rule"] = int(re.search(rf"R(\d+) .*{re.escape(ruling['rule'])}", prompt)[1])
        numbers = re.findall(r'^(\d+)\. "', prompt, re.MULTILINE)
        return {"verdicts": [{"lesson": int(number), **ruling} for number in numbers]}

    def reword(self, prompt):
        drafts = [json.loads(line) for line in prompt.split("\n") if line.startswith('{"number"')]
        return {"lessons": [{k: v for k, v in x.items() if k != "refused"} | self.rewording for x in drafts]}


def _cited(found, prompt):
    """With one citation for each session in which an entry holds a quote."""
    if found["evidence"][0]["line"] is not None:
        return found
    evidence = []
    for number, entries in re.findall(r"^## Session (\d+) .*\n((?:L\d.*\n)+)", prompt, re.MULTILINE):
        for citation in found["evidence"]:
            if entry := re.search(rf"^L(\d+) .*{re.escape(citation['quote'])}", entries, re.MULTILINE):
                evidence.append({**citation, "session": int(number), "line": int(entry[1])})
    return evidence and {**found, "evidence": evidence}


def long_session(project, messages=24):
    log = corrected(project)
    for number in range(messages):
        log.assistant("Ready.").user(
            f"Request {number}: " + "please look at the next thing on the list. " * 25
        )
    return log
