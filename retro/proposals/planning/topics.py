"""The subjects under which memory files usually group their rules."""

from retro.core.text import stems

# Each title, with the words that signal it in a rule or a heading.
TOPICS = {
    "Testing": (
        "test tests testing pytest jest vitest unittest nextest fixture mock snapshot coverage assert "
        "assertion e2e flaky playwright cypress"
    ),
    "Git": (
        "git commit commits branch merge rebase push pr prs pull gh glab squash amend review reviewer "
        "changelog coauthor contributing contribution stash worktree"
    ),
    "Code style": (
        "style format formatting formatter fmt lint linter indent indentation tabs comment quotes "
        "semicolons typing annotation prettier eslint ruff clippy mypy convention camelcase"
    ),
    "Commands": (
        "command commands build make compile install setup script cargo gradle cmake docker environment "
        "venv shell tooling npm pnpm yarn bun pip uv"
    ),
    "Dependencies": "dependency dependencies package lockfile npm pnpm yarn pip uv poetry upgrade",
    "Documentation": "doc docs documentation readme docstring markdown prose heading writing spelling",
    "Security": "security secret credential token password auth permission encrypt vulnerability safety",
    "Database": "database db sql migration schema postgres postgresql mysql sqlite",
    "Releases": "release deploy deployment publish production staging",
    "Communication": "communication reply ask explain summary concise tone",
    "Layout": "layout architecture directory folder located",
    "CI": "ci pipeline jenkins circleci",
}
SIGNALS = {title: frozenset(stems(words)) for title, words in TOPICS.items()}


def topics_of(text: str) -> dict[str, int]:
    """How many words of `text` signal each topic."""
    words = set(stems(text))
    return {title: count for title, signals in SIGNALS.items() if (count := len(words & signals))}
