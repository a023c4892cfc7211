"""The retrospective with a model, on real projects' sessions: its cost, and what it proposes.

`--endpoint URL --out FOLDER` runs plain `retro` in a clone of each project, and on each session that made a
maintainer write a rule. It saves the results in FOLDER, and questions on them in FOLDER/reader/N.prompt.txt.
Have a model that has seen neither retro nor the results answer each as N.reply.json; `--out FOLDER` alone
then prints the figures. A second run with the same FOLDER pays for no session again.
"""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from benchmarks.harness import RETRO, Sandbox, figure, options, unpacked
from retro.core.git.repo import find_repo
from retro.core.records.session import Evidence
from retro.sessions.catalog import read
from retro.sessions.published import cited

TUNED_ON = ("cc-backend", "code-insights")
TOP = 10
CARRIED = ("OPENAI_API_KEY", "KF_RULE_CACHE_DIR")
SHOWN_EVIDENCE = 4
SHOWN_CHARACTERS = 500
MAINTAINER = """You maintain the project `{name}`. A tool has read your team's sessions with coding agents,
and proposes changes to the agents' instructions. Below are those instructions, then each proposal: its diff,
and what the sessions held at the places that it cites. Judge each alone, as you would a pull request: would
you merge it as it stands, without editing it? Refuse what is wrong, unsupported, about one task only, too
obvious or too rare to be worth its tokens, said already, badly placed or badly written.

Reply with JSON alone: {{"verdicts": [{{"proposal": 1, "reason": "one sentence", "merge": true}}]}}"""
MATCHER = """Each item below has a rule that a maintainer committed, and the lessons that a tool proposed
from the session that caused it. Say whether any of the lessons proposes that rule: the same main point, so
that an agent which followed the lesson would do what the rule is for. Wording and lesser details may differ.
Being on the same topic is not enough.

Reply with JSON alone: {"verdicts": [{"id": "the item's id", "reason": "one sentence", "proposed": true}]}"""


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="for clones and results")
    parser.add_argument("--endpoint", metavar="URL", help="an OpenAI-compatible base URL")
    parser.add_argument("--model", default="default", help="the endpoint's name for the model")
    parser.add_argument(
        "--only", nargs="+", metavar="NAME", help="projects, `hindsight`, or ids of its rules"
    )
    parser.add_argument("--hindsight-judge", choices=("auto", "local"), default="auto", help="who tags those")
    parser.add_argument("--jobs", type=int, default=4, help="runs at a time")
    args = parser.parse_args()
    out = args.out.absolute()
    is_unpacked = args.data and (args.data / "teams").is_dir()
    with nullcontext(args.data / "teams") if is_unpacked else unpacked(args.data, "teams") as data:
        if data is None:
            return
        if args.endpoint:
            config = {"api": {"base_url": args.endpoint, "model": args.model}, "extractor": "api"}
            run_all(data, out, {**config, "agent": {"timeout_seconds": 3600}}, args)
        score(data, out)


def run_all(data: Path, out: Path, config: dict[str, Any], args: Any) -> None:
    (out / "reader").mkdir(parents=True, exist_ok=True)
    projects = sorted(path.name for path in (data / "projects").iterdir())
    wanted = set(args.only or [*projects, "hindsight"])
    cases = {case for rule, case in hindsight_cases(data) if wanted & {"hindsight", rule["id"]}}
    with ThreadPoolExecutor(args.jobs) as pool:
        runs = [pool.submit(run_project, data, name, out, config) for name in projects if name in wanted]
        judged = {**config, "judge": args.hindsight_judge}
        list(pool.map(lambda case: run_hindsight(data, case, out, judged), sorted(cases)))
        if cases:
            ask_matcher(data, out)
        for run in runs:
            run.result()


def hindsight_cases(data: Path) -> list[tuple[dict[str, Any], str]]:
    """Each rule, and the case that is run for it: rules from the very same log share one."""
    first: dict[bytes, str] = {}
    rules = map(json.loads, (data / "hindsight/rules.jsonl").read_text("utf-8").splitlines())
    cases = []
    for rule in rules:
        log = (data / "hindsight" / rule["id"] / "session.jsonl").read_bytes()
        cases.append((rule, first.setdefault(log, rule["id"])))
    return cases


def new_clone(folder: Path, memory: Path, config: dict[str, Any]) -> Sandbox:
    """A fresh repository. The home folder stays, with the answers that were paid for."""
    home, repo = folder / "home", folder / "clone"
    shutil.rmtree(repo, ignore_errors=True)
    (home / ".config/retro").mkdir(parents=True, exist_ok=True)
    (home / ".config/retro/config.yaml").write_text(json.dumps(config))
    (home / ".gitconfig").write_text("[user]\nname = Test Person\nemail = test@example.com\n")
    repo.mkdir()
    if memory.is_dir():
        shutil.copytree(memory, repo, symlinks=True, dirs_exist_ok=True, copy_function=shutil.copyfile)
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HF_HUB_OFFLINE": "1"}
    env["XDG_CACHE_HOME"] = str(folder.parent / "cache")
    env |= {name: os.environ[name] for name in CARRIED if name in os.environ}
    # Older than every session: a rule that is newer than a lesson's evidence wins their conflict.
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00Z")
    box = Sandbox(home, repo, {**env, "GIT_CONFIG_NOSYSTEM": "1", **dates})
    box.git("init", "-q", "-b", "main")
    box.commit({})
    return box._replace(env={**env, "GIT_CONFIG_NOSYSTEM": "1"})


def sweep(box: Sandbox, *args: str) -> dict[str, Any]:
    done = subprocess.run([RETRO, *args, "--json"], cwd=box.repo, env=box.env, capture_output=True)
    box.home.with_name("stderr.txt").write_bytes(done.stderr)
    box.home.with_name("result.json").write_bytes(done.stdout or b'{"lessons": []}')
    if done.returncode:
        print(f"{box.home.parent.name}: retro exited {done.returncode}", flush=True)
    return dict(json.loads(box.home.with_name("result.json").read_bytes()))


def clone_with_sessions(project: Path, out: Path, config: dict[str, Any]) -> Sandbox:
    box = new_clone(out / project.name, project / "memory-first", config)
    apart = box._replace(env={**box.env, "GIT_INDEX_FILE": str(box.repo / ".git/checkpoints")})
    apart.git("--work-tree", str(project / "checkpoints"), "add", "-Af")
    commit = apart.git("commit-tree", "-m", "Checkpoints", apart.git("write-tree"))
    box.git("update-ref", "refs/remotes/origin/entire/checkpoints/v1", commit)
    return box


def run_project(data: Path, name: str, out: Path, config: dict[str, Any]) -> None:
    project = data / "projects" / name
    box = clone_with_sessions(project, out, config)
    ask_maintainer(project, box, sweep(box)["lessons"], out)


def ask_maintainer(project: Path, box: Sandbox, lessons: list[dict[str, Any]], out: Path) -> None:
    name = project.name
    proposals = [lesson for lesson in lessons if lesson["branch"]][:TOP]
    blocks = [MAINTAINER.format(name=name)]
    for file in ("AGENTS.md", "CLAUDE.md"):
        if (box.repo / file).is_file():
            blocks.append(f"# {file}\n\n{(box.repo / file).read_text('utf-8')}")
    for number, lesson in enumerate(proposals, 1):
        diff = box.git("diff", f"{lesson['branch']}^", lesson["branch"], "--", ".", ":!lessons")
        blocks.append(
            f"# Proposal {number}: {lesson['lesson']}\n\n{diff}\n\n{describe_evidence(box, lesson)}"
        )
    ask_reader(out, sorted(path.name for path in project.parent.iterdir()).index(name) + 1, blocks)


def describe_evidence(box: Sandbox, lesson: dict[str, Any]) -> str:
    sessions = len({place["session"] for place in lesson["evidence"]})
    lines = [*lesson.get("notes", ()), f"Sessions cited: {sessions}"]
    for place in lesson["evidence"][:SHOWN_EVIDENCE]:
        for ref in cited(find_repo(box.repo), [Evidence(place["session"], 0, path=place["path"])]):
            for event in read(ref).events:
                if event.line == place["line"]:
                    text = f"{event.command} {(event.input or {}).get('plan') or event.text}".strip()
                    lines.append(f"- {event.kind}: {json.dumps(text[:SHOWN_CHARACTERS], ensure_ascii=False)}")
    return "\n".join(lines)


def run_hindsight(data: Path, case: str, out: Path, config: dict[str, Any]) -> None:
    folder = data / "hindsight" / case
    sweep(
        new_clone(out / "hindsight" / case, folder / "memory", config), "sweep", str(folder / "session.jsonl")
    )


def ask_matcher(data: Path, out: Path) -> None:
    items = []
    for rule, case in hindsight_cases(data):
        if (result := out / "hindsight" / case / "result.json").exists():
            lessons = json.loads(result.read_bytes())["lessons"]
            proposed = [f"- {lesson['lesson']}" for lesson in lessons if lesson["branch"]] or ["(none)"]
            items.append("\n".join([f"# Item {rule['id']}", "Rule:", rule["rule"], "Lessons:", *proposed]))
    ask_reader(out, 0, [MATCHER, *items])


def ask_reader(out: Path, number: int, blocks: list[str]) -> None:
    prompt, text = out / "reader" / f"{number}.prompt.txt", "\n\n".join(blocks) + "\n"
    if not prompt.exists() or prompt.read_text("utf-8") != text:
        prompt.with_name(f"{number}.reply.json").unlink(missing_ok=True)
        prompt.write_text(text, "utf-8")


def verdicts(out: Path, number: int) -> list[dict[str, Any]] | None:
    reply = out / "reader" / f"{number}.reply.json"
    return list(json.loads(reply.read_bytes())["verdicts"]) if reply.exists() else None


def score(data: Path, out: Path) -> None:
    for number, name in enumerate(sorted(path.name for path in (data / "projects").iterdir()), 1):
        if not (out / name / "result.json").exists():
            continue
        result = json.loads((out / name / "result.json").read_bytes())
        label = f"{name} ({'written from' if name in TUNED_ON else 'seen later'})"
        spent, sessions = result.get("spent", {}), len(result.get("sessions", ()))
        cost = f"{spent.get('tokens_in', 0):,} in {spent.get('calls', 0)} calls"
        figure(f"{label}: prompt tokens for {sessions} sessions", cost, "100,000 for 80")
        if (judged := verdicts(out, number)) is not None:
            merged = sum(verdict["merge"] for verdict in judged)
            figure(f"{label}: top proposals merged unedited", f"{merged} of {len(judged)}", "8 of 10")
    if (matched := verdicts(out, 0)) is not None:
        tuned = {rule["id"] for rule, _ in hindsight_cases(data) if rule["repo"].endswith(TUNED_ON)}
        for label, is_tuned in (("written from", True), ("seen later", False)):
            group = [verdict["proposed"] for verdict in matched if (verdict["id"] in tuned) == is_tuned]
            figure(f"maintainers' rules proposed ({label})", f"{sum(group)} of {len(group)}")
        total = sum(verdict["proposed"] for verdict in matched)
        figure("maintainers' rules proposed", f"{total} of {len(matched)}", "21 of 25")


if __name__ == "__main__":
    main()
