"""Kills, a full disk, two runs at once, and failing hooks and signatures. Exits 1 if one does harm."""

import argparse
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.faults_runs import Ended, Fault, import_everything
from benchmarks.faults_scenes import PREPARATIONS, Scene
from benchmarks.harness import MODEL_CACHE, figure, options
from tests.support.project import RULES, Project, sealed_environment
from tests.support.proposals import install_hook

Trials = Iterator[tuple[str, list[str]]]  # where each fault struck, and the harm that it did

NAMESPACE = ("unshare", "--map-root-user", "--mount", "sh", "-c")
MOUNT = 'mount -t tmpfs -o size=32m faults "$0" && exec "$@"'
GIT_3_FORMATS = {"GIT_DEFAULT_HASH": "sha256", "GIT_DEFAULT_REF_FORMAT": "reftable"}
# The hooks that each command's git runs. The other two commands run none, and sign nothing.
HOOKS = {
    "sweep": ("reference-transaction",),
    "accept": ("pre-commit", "commit-msg", "reference-transaction"),
    "restack": ("reference-transaction",),
    "publish": ("pre-push", "reference-transaction"),
    "undo": ("pre-commit", "commit-msg", "reference-transaction"),
}
# Both count their calls in .git/calls, and fail from the nth on.
COUNTING = 'echo >> .git/calls; [ "$(wc -l < .git/calls)" -lt {nth} ] || {{ echo refused >&2; exit 1; }}'
SIGNING = r"""cat > /dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\n\nAAAA\n-----END PGP SIGNATURE-----\n'"""


def seeded_steps(scene: Scene, chance: random.Random, count: int) -> list[int]:
    """Spread over the whole run: one from each of `count` equal stretches."""
    count = min(count, scene.undisturbed.steps)
    stretch = scene.undisturbed.steps / max(count, 1)
    return [1 + int((number + chance.random()) * stretch) for number in range(count)]


def kills(scene: Scene, chance: random.Random, count: int) -> Trials:
    """Half fall between two steps, and half at a share of the run's time, so also inside git and SQLite."""
    for step in seeded_steps(scene, chance, count - count // 2):
        scene.reset()
        ended = scene.start(Fault(step, lambda: os.killpg(0, signal.SIGKILL))).wait()
        yield f"step {step}", scene.harm() if ended.code == -signal.SIGKILL else ["it was not killed"]
    seconds, left = scene.undisturbed.seconds, count // 2
    while left:
        scene.reset()
        share = chance.random()
        if scene.start().kill_after(share * seconds).wait().code == -signal.SIGKILL:
            left -= 1
            yield f"{share:.0%} of the run", scene.harm()
        else:
            seconds *= share  # runs have become quicker than the rehearsal


def full_disks(scene: Scene, chance: random.Random, count: int, disk: Path | None) -> Trials:
    ballast = (disk or scene.world) / "ballast"
    for step in seeded_steps(scene, chance, count):
        scene.reset()
        ended = scene.start(Fault(step, (lambda: _fill(ballast)) if disk else _forbid_growth)).wait()
        ballast.unlink(missing_ok=True)
        # What the rest of a run writes may fit in the room that it frees.
        unclear = [] if ended.code == scene.code else _unclear(ended, "space")
        yield f"step {step}, exit {ended.code}", unclear + scene.harm()


def _fill(ballast: Path) -> None:
    with open(ballast, "wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(1 << 20))


def _forbid_growth() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))


def _unclear(ended: Ended, cause: str) -> list[str]:
    clear = ended.code in (1, 4) and "retro: " in ended.said and cause in ended.said
    return [] if clear else [f"exit {ended.code} does not name the cause: {ended.said}"]


def pairs(scene: Scene, count: int) -> Trials:
    for number in range(count):
        scene.reset()
        both = [run.wait() for run in [scene.start(), scene.start()]]
        failures = [f"exit {ended.code}: {ended.said}" for ended in both if ended.code != scene.code]
        yield f"pair {number + 1}", failures + scene.harm()


def refusals(scene: Scene, command: str, count: int) -> Trials:
    """Each hook, and the signing program, fails at its first call, then at its second, and so on."""
    for name in (*HOOKS[command], "signature") if command in HOOKS else ():
        for nth in range(1, count + 1):
            scene.reset()
            with _failing(scene.project, name, nth) as calls:
                ended = scene.start().wait()
                reached = len(calls.read_text()) >= nth
            if reached:
                unclear = _unclear(ended, "sign" if name == "signature" else "refused") if ended.code else []
                yield f"call {nth} of {name}, exit {ended.code}", unclear + scene.harm()


@contextmanager
def _failing(project: Project, name: str, nth: int) -> Iterator[Path]:
    script, config = COUNTING.format(nth=nth), project.read(".git/config")
    program = install_hook(project, name, f"{script}\n{SIGNING}" if name == "signature" else script)
    if name == "signature":
        project.git("config", "gpg.program", program)
        project.git("config", "commit.gpgsign", "true")
    yield project.root / ".git/calls"
    program.unlink()
    (project.root / ".git/calls").unlink()
    project.write({".git/config": config})


@contextmanager
def staged(command: str, disk: Path | None, formats: dict[str, str]) -> Iterator[Scene]:
    """The scene's environment becomes this process's, for the forks to inherit."""
    outer = dict(os.environ)
    rule_cache = Path(MODEL_CACHE, "secret-rules")
    rule_cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix="retro-faults-", dir=disk) as folder,
        tempfile.TemporaryDirectory(prefix="retro-remote-") as elsewhere,
    ):
        home, scratch = Path(folder, "world/home"), Path(folder, "world/tmp")
        home.mkdir(parents=True)
        scratch.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = Test Person\nemail = test@example.com\n")
        own = {"TMPDIR": str(scratch), "KF_RULE_CACHE_DIR": str(rule_cache)}
        _set_environment(sealed_environment(home, outer) | own | formats)
        try:
            files = {"AGENTS.md": RULES, "work.txt": "saved\n"}
            project = Project.create(home.with_name("app"), home, files)
            if formats and not (project.root / ".git/reftable").is_dir():
                raise SystemExit("The git on the PATH does not know reftable")
            yield Scene(project, command, Path(elsewhere))
        finally:
            _set_environment(outer)


def _set_environment(env: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(env)


def measure(command: str, args: argparse.Namespace) -> bool:
    chance, whole = random.Random(f"{args.seed} {command}"), True
    with staged(command, args.disk, GIT_3_FORMATS if args.reftable else {}) as scene:
        kinds = {
            "killed": kills(scene, chance, args.kills * args.scale),
            "disk filled" if args.disk else "file size limited": full_disks(
                scene, chance, args.fills, args.disk
            ),
            "two at once": pairs(scene, args.pairs),
            "hook or signature failed": refusals(scene, command, args.calls),
        }
        for kind, trials in kinds.items():
            whole &= _report(f"{command}, {kind}", trials, print if args.verbose else lambda line: None)
    return whole


def _report(name: str, trials: Trials, trace: Callable[[str], object]) -> bool:
    harms = []
    for where, harm in trials:
        harms.append(harm)
        (print if harm else trace)(f"  {name}, {where}: {'; '.join(harm) or 'whole'}")
        sys.stdout.flush()  # or the next fork would print it again
    if harms:
        figure(f"{name}: whole afterwards", f"{harms.count([])} of {len(harms)}", "all")
    return not any(harms)


def on_small_disk() -> int | None:
    """Run again on a tmpfs in a mount namespace of its own; None where that is not allowed."""
    with tempfile.TemporaryDirectory(prefix="retro-disk-") as disk:
        mounted = [*NAMESPACE, MOUNT, disk]
        if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
            return None
        return subprocess.call(
            [*mounted, sys.executable, "-m", "benchmarks.faults", *sys.argv[1:], "--disk", disk]
        )


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("--only", choices=PREPARATIONS, help="one command")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kills", type=int, default=40, metavar="N", help="for each command")
    parser.add_argument("--fills", type=int, default=30, metavar="N", help="full disks for each command")
    parser.add_argument("--pairs", type=int, default=3, metavar="N", help="double runs of each command")
    parser.add_argument("--calls", type=int, default=3, metavar="N", help="fail a hook at calls 1 to N")
    parser.add_argument("--no-mount", action="store_true", help="limit file sizes, and fill no tmpfs")
    parser.add_argument("--reftable", action="store_true", help="with SHA-256 and reftable; needs git 2.45")
    parser.add_argument("--verbose", action="store_true", help="print every trial")
    parser.add_argument("--disk", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not (args.disk or args.no_mount) and (code := on_small_disk()) is not None:
        return code
    if args.disk and not (os.path.ismount(args.disk) and shutil.disk_usage(args.disk).total <= 32 << 20):
        parser.error("--disk is filled, so it must be the small tmpfs")
    import_everything()
    results = [measure(command, args) for command in PREPARATIONS if args.only in (None, command)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
