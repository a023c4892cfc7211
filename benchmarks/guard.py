"""The guard's speed beside gitleaks, what it finds, and how much honest text it blocks.

Needs `gitleaks` on the PATH for the comparison. `--scale 10` takes 1 GB of logs.
"""

from benchmarks import guard_commit, guard_quality, guard_speed
from benchmarks.harness import options, unpacked


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", choices=("commit", "speed", "quality"))
    args = parser.parse_args()
    with unpacked(args.data, "transcripts") as transcripts, unpacked(args.data, "confront") as confront:
        if transcripts and args.only in (None, "commit"):
            guard_commit.measure(transcripts / "home")
        if transcripts and args.only in (None, "speed"):
            guard_speed.measure(transcripts / "home", 100_000_000 * args.scale)
        if transcripts and confront and args.only in (None, "quality"):
            guard_quality.measure(transcripts / "home", confront / "sets")


if __name__ == "__main__":
    main()
