"""The figures that need no large model. It takes about an hour on two cores; `--scale 10`, several."""

import subprocess
import sys

from benchmarks.harness import options

AREAS = (
    "commands",
    "hook",
    "reading",
    "corrections",
    "gates",
    "audit",
    "proposals",
    "guard",
    "guard_history",
    "guard_scripts",
    "outcome",
    "effect",
    "faults",
)


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("areas", nargs="*", help=f"any of: {', '.join(AREAS)} (default: all)")
    args = parser.parse_args()
    given = ["--scale", str(args.scale), *(["--data", str(args.data)] if args.data else [])]
    failed = False
    for area in args.areas or AREAS:
        print(f"\n== {area}", flush=True)
        failed |= subprocess.call([sys.executable, "-m", f"benchmarks.{area}", *given]) != 0
    return failed


sys.exit(main())
