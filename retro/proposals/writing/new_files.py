"""The two kinds of file that a model may create: a skill and a note."""

import posixpath
import re

from retro.core.markdown import CODE_SPAN
from retro.core.markdown.frontmatter import body_start, front_matter, text_of
from retro.core.records.lesson import Destination
from retro.core.records.proposal import Edit
from retro.memory.skills import SKILL_FILE, skills_in
from retro.proposals.homes.new_skill import LONGEST_NAME, skill_folder
from retro.proposals.planning.case import Case
from retro.proposals.planning.rule_files import is_free
from retro.proposals.writing.changes import quote
from retro.proposals.writing.reply import Change, Refusal
from retro.proposals.writing.structure import require_inert
from retro.proposals.writing.word_overlap import words_in

NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


def create_file(case: Case, change: Change, other_text: str) -> tuple[Destination, Edit]:
    """`other_text` is what the same answer adds to the files that exist."""
    path, text = change.file, change.new.replace("\r\n", "\n").strip("\n") + "\n"
    folder, base = posixpath.split(path)
    is_skill = base == SKILL_FILE and posixpath.dirname(folder) == skill_folder(case)
    is_note = base.endswith(".md") and folder == case.ws.config.memory_dir
    name = posixpath.basename(folder) if is_skill else base.removesuffix(".md")
    if not (is_skill or is_note) or not NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise Refusal(f"{quote(path)} is not the path of a new skill or note, with a name in lower case.")
    if not is_free(case, folder if is_skill else path) or name in ("agents", "claude", "gemini", "skill"):
        raise Refusal(f"{path} is taken.")
    if not text[body_start(text) :].strip():
        raise Refusal(f"{path} would be empty.")
    require_inert(path, "", text, text)
    if is_skill:
        _require_skill(case, path, name, text)
    elif path not in other_text:
        raise Refusal(f"No loaded file points to {path}, so no agent would read it.")
    return "new-skill" if is_skill else "memory-note", Edit("create", path, text)


def _require_skill(case: Case, path: str, name: str, text: str) -> None:
    """Other keys of a skill's front matter can grant tools or run hooks."""
    front, limits = front_matter(text), case.memory.limits
    description = text_of(front.get("description"))
    if front.keys() != {"name", "description"} or front["name"] != name or not description:
        raise Refusal(
            f"{path}: its front matter must be valid YAML with only `name: {name}` and `description`."
        )
    if len(description) > limits["skill_description_characters"] or text.count("\n") > limits["skill_lines"]:
        raise Refusal(f"{path} or its description is over the limit for a skill.")
    if any(skill.name == name for skill in skills_in(case.memory)):
        raise Refusal(f"There is a skill named `{name}` already.")
    commands = [words_in(span) for span in CODE_SPAN.findall(text) if " " in span]
    if any(name.split("-")[:2] == command[:2] for command in commands):
        raise Refusal(f"`{name}` names a command. Name the skill after its task.")
