"""Every config key, with its default."""

from dataclasses import dataclass, field
from typing import Literal

from retro.core.errors import Exit, RetroError

Extractor = Literal["auto", "builtin", "claude", "codex", "gemini", "api"]
Judge = Literal["auto", "local", "claude", "codex", "gemini", "api"]

# Keys that choose a program, an endpoint, a place outside the repository or an unasked action.
# A committed file came with the clone, so it may not set them.
PERSONAL_KEYS = frozenset(
    {"apply", "capture", "extractor", "judge", "personal_repo", "logs", "agent", "api", "models"},
)


@dataclass(frozen=True)
class GuardConfig:
    identifiers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    patterns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    block_agent_text: bool = False  # outside memory files, block what is otherwise a warning


@dataclass(frozen=True)
class CommitConfig:
    conventional: bool = True
    signoff: bool = True


@dataclass(frozen=True)
class AgentConfig:
    model: str = ""
    timeout_seconds: int = 600
    prompt_tokens: int = 30_000
    run_tokens: int = 300_000


@dataclass(frozen=True)
class ApiConfig:
    base_url: str = ""
    model: str = ""
    key_env: str = "OPENAI_API_KEY"


@dataclass(frozen=True)
class ModelsConfig:
    folder: str = ""
    download: bool = True


@dataclass(frozen=True)
class Config:
    base: str = ""
    memory_dir: str = "memory"
    lessons_dir: str = "lessons"
    memory_repo: bool = False
    max_open: int = 10
    forge_timeout_seconds: int = 60
    load_limits: dict[str, int] = field(default_factory=dict)
    guard: GuardConfig = field(default_factory=GuardConfig)
    commit: CommitConfig = field(default_factory=CommitConfig)

    apply: Literal["never", "safe"] = "never"
    capture: bool = False
    extractor: Extractor = "auto"
    judge: Judge = "auto"
    personal_repo: str = ""
    logs: tuple[str, ...] = ()  # copies of other machines' home folders
    agent: AgentConfig = field(default_factory=AgentConfig)
    api: ApiConfig = field(default_factory=ApiConfig)
    models: ModelsConfig = field(default_factory=ModelsConfig)

    def __post_init__(self) -> None:
        # Here, so that it holds for every file and flag: git would take such a name for an option.
        if self.base.startswith("-") or not self.base.isprintable():
            hint = "Name an existing branch with --base, or as `base` in the config."
            raise RetroError(f"The base `{self.base}` is not a branch's name", hint, Exit.USAGE)
