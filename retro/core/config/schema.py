"""Every config key, with its default. Named tuples: importing dataclasses would slow a hook by a sixth."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from retro.core.errors import Exit, RetroError

Extractor = Literal["auto", "builtin", "claude", "codex", "gemini", "api"]
Judge = Literal["auto", "local", "claude", "codex", "gemini", "api"]

NOTHING: Mapping[str, Any] = {}

# Keys that choose a program, an endpoint, a place outside the repository or an unasked action.
# A committed file came with the clone, so it may not set them.
PERSONAL_KEYS = frozenset(
    {"apply", "capture", "extractor", "judge", "personal_repo", "logs", "agent", "api", "models"},
)


class GuardConfig(NamedTuple):
    identifiers: Mapping[str, tuple[str, ...]] = NOTHING
    patterns: Mapping[str, tuple[str, ...]] = NOTHING
    block_agent_text: bool = False  # outside memory files, block what is otherwise a warning


class CommitConfig(NamedTuple):
    conventional: bool = True
    signoff: bool = True


class AgentConfig(NamedTuple):
    model: str = ""
    timeout_seconds: int = 600
    prompt_tokens: int = 30_000
    run_tokens: int = 300_000


class ApiConfig(NamedTuple):
    base_url: str = ""
    model: str = ""
    key_env: str = "OPENAI_API_KEY"


class ModelsConfig(NamedTuple):
    folder: str = ""
    download: bool = True


class Config(NamedTuple):
    base: str = ""
    memory_dir: str = "memory"
    lessons_dir: str = "lessons"
    memory_repo: bool = False
    max_open: int = 10
    forge_timeout_seconds: int = 60
    load_limits: Mapping[str, int] = NOTHING
    guard: GuardConfig = GuardConfig()
    commit: CommitConfig = CommitConfig()

    apply: Literal["never", "safe"] = "never"
    capture: bool = False
    extractor: Extractor = "auto"
    judge: Judge = "auto"
    personal_repo: str = ""
    logs: tuple[str, ...] = ()  # copies of other machines' home folders
    agent: AgentConfig = AgentConfig()
    api: ApiConfig = ApiConfig()
    models: ModelsConfig = ModelsConfig()

    def with_base(self, base: str) -> "Config":
        # git would take such a name for an option.
        if base.startswith("-") or not base.isprintable():
            hint = "Name an existing branch with --base, or as `base` in the config."
            raise RetroError(f"The base `{base}` is not a branch's name", hint, Exit.USAGE)
        return self._replace(base=base)
