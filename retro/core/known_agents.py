"""What retro knows of each agent, as plain data that a commit hook can afford to load.

To add an agent, add its entry here and its reader as `retro/sessions/readers/<name>.py`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    """Where an agent keeps something of the person's."""

    usual: str  # below the home folder
    patterns: tuple[str, ...] = ()  # of the logs below it; a database before the files that it replaced
    overrides: tuple[str, ...] = ()  # each `VARIABLE` or `VARIABLE/path`; the first that is set wins

    def path(self, home: Path, env: Mapping[str, str]) -> Path:
        for override in self.overrides:
            variable, _, below = override.partition("/")
            if chosen := env.get(variable):
                return (home / chosen[2:] if chosen.startswith("~/") else Path(chosen).absolute()) / below
        return home / self.usual


class Shape(NamedTuple):
    """A record that only a conversation holds. Stricter than a reader's test: ordinary JSON must not fit."""

    keys: set[str]
    types: tuple[str, ...] = ()  # the values that its `type` may have; any, if empty


class Agent(NamedTuple):
    name: str
    places: tuple[Place, ...]  # the main one first
    shapes: tuple[Shape, ...] = ()  # by which the guard knows one of its logs
    aliases: tuple[str, ...] = ()  # for `--agents`
    subagent_logs: tuple[str, ...] = ()  # patterns beside a log; `{log}` is its name without the suffix
    session_variables: tuple[str, ...] = ()  # that tell a command which session started it
    database_variable: str = ""  # names one more database, from the main place
    settings: str = ""  # where the person changes its permissions
    instructions: tuple[str, ...] = ()  # the files of a repository that it loads
    skill_folders: tuple[str, ...] = ()
    personal_rules: Place | None = None  # the file that it loads in every project


TURNS = ("user", "assistant")
CLAUDE_LOGS = ("projects/*/*.jsonl", "projects/*/*/subagents/**/agent-*.jsonl")
OPENCLAW_LOGS = ("agents/*/agent/openclaw-agent.sqlite", "agents/*/sessions/*.jsonl*")
PI_MESSAGE = Shape({"message", "timestamp"}, ("message",))
EDITOR_LOGS = ("User/workspaceStorage/*/GitHub.copilot-chat/transcripts/*.jsonl",)
EDITOR_PLACES = (
    *(
        place
        for editor in ("Code", "Code - Insiders", "VSCodium")
        for place in (
            Place(f".config/{editor}", EDITOR_LOGS, (f"XDG_CONFIG_HOME/{editor}",)),
            Place(f"Library/Application Support/{editor}", EDITOR_LOGS),
            Place(f"AppData/Roaming/{editor}", EDITOR_LOGS, (f"APPDATA/{editor}",)),
        )
    ),
    Place(".vscode-server/data", EDITOR_LOGS),
    Place(".vscode-server-insiders/data", EDITOR_LOGS),
)

REGISTRY = (
    Agent(
        "claude-code",
        places=(
            Place(".claude", CLAUDE_LOGS, ("CLAUDE_CONFIG_DIR",)),
            Place(".config/claude", CLAUDE_LOGS, ("XDG_CONFIG_HOME/claude",)),  # some releases' default
        ),
        shapes=(
            *(Shape({"message", key}, TURNS) for key in ("sessionId", "uuid", "session_id")),
            Shape({"display", "pastedContents"}),  # its history of prompts
        ),
        aliases=("claude",),
        subagent_logs=("{log}/subagents/**/agent-*.jsonl", "agent-*.jsonl"),
        session_variables=("CLAUDE_CODE_SESSION_ID", "CLAUDE_SESSION_ID"),
        settings="Claude Code: /permissions or /config, or .claude/settings.json",
        instructions=("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/AGENTS.md"),
        skill_folders=(".claude/skills",),
        personal_rules=Place(".claude/CLAUDE.md", overrides=("CLAUDE_CONFIG_DIR/CLAUDE.md",)),
    ),
    Agent(
        "codex",
        places=(
            Place(
                ".codex",
                ("sessions/**/rollout-*.jsonl*", "archived_sessions/**/rollout-*.jsonl*"),
                ("CODEX_HOME",),
            ),
        ),
        shapes=(
            Shape({"payload", "timestamp"}, ("session_meta", "response_item", "event_msg")),
            Shape({"session_id", "ts", "text"}),  # its history of prompts
        ),
        aliases=("codex-cli",),
        session_variables=("CODEX_THREAD_ID",),
        settings="Codex: /approvals, or ~/.codex/config.toml",
        instructions=("AGENTS.md", "AGENTS.override.md"),
        skill_folders=(".agents/skills", ".codex/skills"),
        personal_rules=Place(".codex/AGENTS.md", overrides=("CODEX_HOME/AGENTS.md",)),
    ),
    Agent(
        "gemini",
        places=(
            Place(
                ".gemini", ("tmp/*/chats/**/*.jsonl", "tmp/*/chats/**/*.json"), ("GEMINI_CLI_HOME/.gemini",)
            ),
        ),
        shapes=(Shape({"sessionId", "projectHash"}),),
        aliases=("gemini-cli",),
        subagent_logs=("../chats/*/*.jsonl",),
        session_variables=("GEMINI_SESSION_ID",),  # told only to its hooks
        settings="Gemini CLI: /settings, or .gemini/settings.json",
        instructions=("GEMINI.md",),
        skill_folders=(".agents/skills", ".gemini/skills"),
        personal_rules=Place(".gemini/GEMINI.md", overrides=("GEMINI_CLI_HOME/.gemini/GEMINI.md",)),
    ),
    Agent(
        "copilot",
        places=(
            Place(".copilot", ("session-state/*/events.jsonl", "session-state/*.jsonl"), ("COPILOT_HOME",)),
            *EDITOR_PLACES,
        ),
        shapes=(Shape({"data", "timestamp"}, ("user.message", "assistant.message")),),
        aliases=("copilot-cli", "vscode"),
        session_variables=("COPILOT_AGENT_SESSION_ID",),
        settings="Copilot CLI: --allow-tool, or ~/.copilot/config.json",
        instructions=("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"),
        skill_folders=(".claude/skills", ".agents/skills", ".github/skills"),
        personal_rules=Place(
            ".copilot/copilot-instructions.md", overrides=("COPILOT_HOME/copilot-instructions.md",)
        ),
    ),
    Agent(
        "cursor",
        places=(Place(".cursor", ("projects/*/agent-transcripts/**/*.jsonl",)),),
        subagent_logs=("subagents/*.jsonl",),
        session_variables=("CURSOR_CONVERSATION_ID",),
        settings="Cursor: .cursor/cli.json",
        instructions=("AGENTS.md", "CLAUDE.md", ".cursorrules"),
        skill_folders=(".claude/skills", ".agents/skills", ".cursor/skills"),
    ),
    Agent(
        "opencode",
        places=(
            Place(
                ".local/share/opencode",
                ("opencode*.db", "storage/session/*/*.json"),
                ("XDG_DATA_HOME/opencode",),
            ),
        ),
        database_variable="OPENCODE_DB",
        settings="OpenCode: opencode.json",
        instructions=("AGENTS.md", "CLAUDE.md"),
        skill_folders=(".claude/skills", ".agents/skills"),
        personal_rules=Place(".config/opencode/AGENTS.md", overrides=("XDG_CONFIG_HOME/opencode/AGENTS.md",)),
    ),
    Agent(
        "pi",
        places=(
            Place(
                ".pi/agent/sessions",
                ("**/*.jsonl",),
                ("PI_CODING_AGENT_SESSION_DIR", "PI_CODING_AGENT_DIR/sessions"),
            ),
        ),
        shapes=(PI_MESSAGE,),
        session_variables=("PI_SESSION_ID",),
        instructions=("AGENTS.md", "CLAUDE.md"),
        skill_folders=(".agents/skills",),
        personal_rules=Place(".pi/agent/AGENTS.md", overrides=("PI_CODING_AGENT_DIR/AGENTS.md",)),
    ),
    Agent(
        "openclaw",
        places=(
            Place(".openclaw", OPENCLAW_LOGS, ("OPENCLAW_STATE_DIR", "OPENCLAW_HOME/.openclaw")),
            Place(".clawdbot", OPENCLAW_LOGS, ("OPENCLAW_HOME/.clawdbot",)),
            Place(".moltbot", OPENCLAW_LOGS, ("OPENCLAW_HOME/.moltbot",)),
        ),
        shapes=(PI_MESSAGE,),
        instructions=("AGENTS.md",),
    ),
)
AGENTS = {agent.name: agent for agent in REGISTRY}
