"""Proposals: speed in a large repository, and merge order on real memory files."""

import os
import random
import resource
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import RETRO, Sandbox, figure, options, sandbox, unpacked
from retro.core.records.proposal import Edit
from retro.memory.parse import parse_rules
from tests.support.project import Project
from tests.support.proposals import SENTENCES, adding, lesson, merged, opened

RULES = "# Rules\n\n- Keep commits small.\n- Use npm.\n- Indent with tabs.\n"


@contextmanager
def entered(files: dict[str, str]) -> Iterator[tuple[Sandbox, Project]]:
    """A sandbox whose environment is this process's too."""
    outer = dict(os.environ)
    with sandbox() as box:
        box.env.update({name: value for name, value in outer.items() if name == "KF_RULE_CACHE_DIR"})
        box.commit(files)
        os.environ.clear()
        os.environ.update(box.env)
        try:
            yield box, Project(box.repo, box.home)
        finally:
            os.environ.clear()
            os.environ.update(outer)


def cpu_of(work: Callable[[], object]) -> float:
    def used() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    start = used()
    work()
    return used() - start


def speed(scale: int) -> None:
    count = 50_000 * scale
    with entered({"AGENTS.md": RULES}) as (box, project):
        empty = box.git("hash-object", "-w", "--stdin")
        rows = "".join(f"100644 {empty}\tsrc/d{n % 500}/f{n}.py\n" for n in range(count))
        box.git("update-index", "--index-info", stdin=rows.encode())
        box.git("checkout-index", "-a", "-u")
        box.git("commit", "-qm", "many files")
        box.measure([RETRO, "check", "AGENTS.md"])  # compiles the secret rules, once for each user
        lessons = [adding(text) for text in SENTENCES]
        figure(
            f"ten proposals among {count:,} files, CPU s",
            cpu_of(lambda: opened(project, *lessons)),
            "under 5",
        )
        box.git("commit", "-q", "--allow-empty", "-m", "later")
        figure("retro restack of those ten, CPU s", cpu_of_retro(box, "restack"))
        figure("retro accept of one, CPU s", cpu_of_retro(box, "accept", lessons[0].id))
        figure("python -c pass, CPU ms", 1000 * (bare := box.bare_python()))
        for words in (["list"], ["list", "--json"]):
            ratio = cpu_of_retro(box, *words, runs=9) / bare
            figure(f"retro {' '.join(words)}, CPU over python -c pass", ratio, "at most 15")


def cpu_of_retro(box: Sandbox, *words: str, runs: int = 1) -> float:
    usage = box.measure([RETRO, *words], runs=runs)
    if usage.code:
        raise SystemExit(f"retro {words[0]} failed with exit code {usage.code}")
    return usage.cpu


def merge_order(data: Path | None, scale: int) -> None:
    """Seven new rules and three rewordings on each real AGENTS.md or CLAUDE.md, over three runs."""
    counts: Counter[str] = Counter()
    with unpacked(data, "confront") as folder:
        files = (
            [path for name in ("AGENTS.md", "CLAUDE.md") for path in sorted(folder.rglob(name))]
            if folder
            else []
        )
        for seed, path in enumerate(files * scale):
            counts += _on_real_file(path.read_text("utf-8", "replace"), random.Random(seed))
    for name, number in counts.items():
        figure(f"real memory files: {name}", number)


def _on_real_file(text: str, chance: random.Random) -> Counter[str]:
    if len(rules := parse_rules(text, "AGENTS.md")) < 3:
        return Counter()
    lessons = [adding(sentence, section=chance.choice(rules).section) for sentence in SENTENCES[:7]]
    for sentence, rule in zip(SENTENCES[7:], chance.sample(rules, 3), strict=True):
        lessons.append(
            lesson(sentence, Edit("replace", "AGENTS.md", f"{rule.text} {sentence}", rule.section, rule.text))
        )
    chance.shuffle(lessons)
    with entered({"AGENTS.md": text}) as (_, project):
        for run in (lessons[:5], lessons[5:6], lessons[6:]):
            opened(project, *run)
        branches = project.branches()
        results = [merged(project, chance.sample(branches, len(branches))).decode() for _ in range(3)]
    whole = sum(all(" ".join(result.split()).count(x.lesson) == 1 for x in lessons) for result in results)
    found = {"files": 1, "lessons": len(lessons), "branches": len(branches), "orders tried": len(results)}
    return Counter(
        found | {"orders with every lesson once": whole, "files with anchors": "<!-- retro" in results[0]}
    )


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", choices=("speed", "order"), help="one part")
    args = parser.parse_args()
    if args.only != "order":
        speed(args.scale)
    if args.only != "speed":
        merge_order(args.data, args.scale)


if __name__ == "__main__":
    main()
