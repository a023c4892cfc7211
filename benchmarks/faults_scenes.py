"""A repository with work in hand for each command, and what must hold there after a fault."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks.faults_runs import Ended, Fault, Run
from retro.memory.personal import slug_of
from tests.guard.samples import noise
from tests.support.logs import ClaudeLog
from tests.support.project import Project
from tests.support.proposals import SENTENCES, checkout_state, merged

CORRECTIONS = ("No, we use pnpm, not npm.", "No, never push to main.", "Always run ruff before you commit.")
UNSAVED = {"work.txt": "unsaved\n", "untracked.txt": "unsaved\n", "memory/working/mine.md": "My notes.\n"}
# Named after the time of the run, so no two runs make the same.
DATED = re.compile(r"/objects/[0-9a-f]{2}(?:/[0-9a-f]{38,62})?$|/reftable/0x[\w-]+\.ref$|/RETRO_\w+\.md$")


class Scene:
    """One command's starting point, and the result of running it with no fault."""

    def __init__(self, project: Project, command: str, elsewhere: Path) -> None:
        self.project = project
        self.remote = elsewhere / "remote"  # stands for another machine, which no fault reaches
        self.remote.mkdir()
        self.world = project.root.parent  # the repository, HOME and TMPDIR
        self.notes_folder = project.home / ".claude/projects" / slug_of(project.root) / "memory"
        self.code = 3 if command == "index" else 0  # the guard must still find the copy
        self._write_notes()
        self.words = PREPARATIONS[command](self)
        project.write({"work.txt": "staged\n"})
        project.git("add", "work.txt")
        project.write(UNSAVED)
        self.notes = self._notes()
        for folder in (self.world, self.remote):
            shutil.copytree(folder, f"{folder}-pristine")
        self._rehearse()

    def _write_notes(self) -> None:
        self.notes_folder.mkdir(parents=True)
        for number, sentence in enumerate(SENTENCES[6:9]):
            (self.notes_folder / f"note{number}.md").write_text(f"---\ntype: project\n---\n{sentence}\n")
        links = "".join(f"- [Note](note{number}.md): a note\n" for number in range(3))
        (self.notes_folder / "MEMORY.md").write_text(f"# Memory\n{links}- A line of my own.\n")

    def _rehearse(self) -> None:
        before = self._result()
        self.undisturbed = self.retro(*self.words, code=self.code)
        self.expected = self._result()
        if self.expected == before and not self.code:
            raise SystemExit(f"retro {self.words[0]} had nothing to do")
        self.usual_files = self._files()
        self.retro(*self.words, code=self.code)
        self.usual_files |= self._files()

    def retro(self, *words: str, code: int = 0) -> Ended:
        ended = Run(self.project.root, words).wait()
        if ended.code != code:
            raise SystemExit(f"retro {words[0]} exited with {ended.code}:\n{ended.said}")
        return ended

    def start(self, fault: Fault | None = None) -> Run:
        return Run(self.project.root, self.words, fault)

    def reset(self) -> None:
        for folder in (self.world, self.remote):
            shutil.rmtree(folder)
            shutil.copytree(f"{folder}-pristine", folder)

    def harm(self) -> list[str]:
        """What is wrong straight after a fault, and after the run that follows it."""
        if (crash := self.project.home / ".local/state/retro/crash.log").exists():
            return [f"retro crashed:\n{crash.read_text()}"]
        found = list(self._losses())
        if (ended := self.start().wait()).code != self.code:
            return [*found, f"the next run exited with {ended.code}: {ended.said}"]
        if self.code and ended.said != self.undisturbed.said:
            found.append(f"the guard found other hits: {ended.said}")
        found += self._losses()
        found += [f"{path} was left behind" for path in sorted(self._files() - self.usual_files)]
        if (fsck := self.project.run("git", "fsck", "--strict", "--no-dangling", code=None)).returncode:
            found.append(f"git fsck: {fsck.stdout}{fsck.stderr}")
        result = self._result()
        return found + [
            f"other {part} than with no fault" for part in result if result[part] != self.expected[part]
        ]

    def _losses(self) -> Iterator[str]:
        for name, text in UNSAVED.items():
            if not (self.project.root / name).is_file() or self.project.read(name) != text:
                yield f"the unsaved work in {name} is lost"
        if self.project.git("show", ":work.txt", code=None) != "staged":
            yield "the staged work is lost"
        texts = self._notes().values()
        for path, text in self.notes.items():
            kept = text.splitlines()[-1] if path.name == "MEMORY.md" else text
            if not any(kept in other for other in texts):
                yield f"the note {path.name} is lost"

    def _notes(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.notes_folder.rglob("*.md")}

    def _files(self) -> set[str]:
        names = (path.as_posix() for path in self.world.rglob("*"))
        return {os.path.relpath(name, self.world) for name in names if not DATED.search(name)}

    def _result(self) -> dict[str, object]:
        project, branches = self.project, self.project.branches()
        _, staged, files = checkout_state(project)
        return {
            "staged files": staged,
            "files": {path: text for path, text in files.items() if path.parent.name != "working"},
            "commits": project.git("log", "--format=%s", "main"),
            "branches": branches,
            "restacked": "restack" in self.words and project.git("branch", "--contains", "main"),
            # An accept in two halves lays the rest out twice, which can change the order of the rules.
            "merged rules": sorted(merged(project, branches).splitlines()),
            "notes": self._notes(),
            "published commits": self._published(),
        }

    def _published(self) -> str:
        if not any(self.remote.iterdir()):
            return ""
        branches = self.project.git("-C", self.remote, "branch", "--format=%(refname)").split()
        logs = (self.project.git("-C", self.remote, "log", "--format=%T %s", name) for name in branches)
        return "\n".join([*branches, *logs])


def _learn(scene: Scene, sentences: Sequence[str]) -> list[str]:
    for sentence in sentences:
        scene.retro("learn", sentence)
    return scene.project.branches()


def _sweep(scene: Scene) -> list[str]:
    _learn(scene, SENTENCES[:1])
    for said in CORRECTIONS:
        log = ClaudeLog(scene.project.home, scene.project.root)
        log.user("Set the project up.").shell("npm install").user(said).assistant("Understood.").save()
    return ["sweep"]


def _accept(scene: Scene) -> list[str]:
    return ["accept", *_learn(scene, SENTENCES[:3])[:2]]


def _restack(scene: Scene) -> list[str]:
    _learn(scene, SENTENCES[:3])
    scene.project.commit({"later.txt": ""})
    return ["restack"]


def _publish(scene: Scene) -> list[str]:
    project = scene.project
    project.git("clone", "-q", "--bare", "--no-hardlinks", ".", scene.remote)
    project.git("remote", "add", "-f", "origin", scene.remote)
    project.git("config", "remote.origin.receivepack", "ulimit -f unlimited; setsid -w git receive-pack")
    return ["publish", "--no-request", *_learn(scene, SENTENCES[:3])[:2]]


def _undo(scene: Scene) -> list[str]:
    accepted = _learn(scene, SENTENCES[:3])[:2]
    scene.retro("accept", *accepted)
    return ["undo", accepted[0]]


def _drain(scene: Scene) -> list[str]:
    scene.retro("promote")
    scene.retro("accept", *scene.project.branches())
    return ["promote", "--drain"]


def _index(scene: Scene) -> list[str]:
    """A message of each log is staged, so a log that the index has missed shows in the guard's report."""
    for number in range(4):
        words = [noise(6, seed=(number, place)) for place in range(3000)]
        said, log = " ".join(words[:40]), ClaudeLog(scene.project.home, scene.project.root)
        log.user(said).assistant(" ".join(words[40:])).save()
        scene.project.write({f"part{number}/AGENTS.md": said})
    scene.project.git("add", ".")
    return ["guard"]


PREPARATIONS: dict[str, Callable[[Scene], list[str]]] = {
    "sweep": _sweep,
    "accept": _accept,
    "restack": _restack,
    "publish": _publish,
    "undo": _undo,
    "drain": _drain,
    "index": _index,
}
