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
    client: str = ""  # the module in `agents/` that asks it to read its own sessions
    # Its tools that `sessions/tools.py` does not know by name: for each kind there, names between spaces.
    tools: Mapping[str, str] = {}
    loose_logs: tuple[str, ...] = ()  # names of its logs, other than `*.jsonl`, in a folder of copies
    side_files: tuple[str, ...] = ()  # endings of files that fit its places' patterns, and are no logs
    subagent_logs: tuple[str, ...] = ()  # patterns beside a log; `{log}` is its name without the suffix
    session_variables: tuple[str, ...] = ()  # that tell a command which session started it
    database_variable: str = ""  # names one more database, from the main place
    settings: str = ""  # where the person changes its permissions
    instructions: tuple[str, ...] = ()  # the files of a repository that it loads
    first_of: tuple[str, ...] = ()  # of these in one folder, it loads only the first
    only_at_root: tuple[str, ...] = ()  # these do not count in a subfolder
    only_from_cwd: bool = False  # it loads a subfolder's file only when it is started there
    reads_above: bool = False  # it also loads the `first_of` file of each folder above the repository
    import_style: str = ""  # it follows `@path` imports as "claude", "gemini" or "copilot" does
    rule_folders: tuple[str, ...] = ()  # each with its files' ending, as `folder/*.md`
    skill_folders: tuple[str, ...] = ()
    signs: tuple[str, ...] = ()  # a path that holds one of these shows that it is used in a repository
    personal_rules: Place | None = None  # the file that it loads in every project
    personal_fallback: Place | None = None  # where that file is missing
    personal_rule_folder: Place | None = None  # in the form of the first of `rule_folders`
    personal_skills: tuple[Place, ...] = ()


TURNS = ("user", "assistant")
CLAUDE_LOGS = ("projects/*/*.jsonl", "projects/*/*/subagents/**/agent-*.jsonl")
OPENCLAW_LOGS = ("agents/*/agent/openclaw-agent.sqlite", "agents/*/sessions/*.jsonl*")
CLAUDE_SKILLS = Place(".claude/skills", overrides=("CLAUDE_CONFIG_DIR/skills",))
SHARED_SKILLS = Place(".agents/skills")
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
        import_style="claude",
        rule_folders=(".claude/rules/*.md",),
        skill_folders=(".claude/skills",),
        signs=("CLAUDE.", ".claude/"),
        personal_rules=Place(".claude/CLAUDE.md", overrides=("CLAUDE_CONFIG_DIR/CLAUDE.md",)),
        personal_rule_folder=Place(".claude/rules", overrides=("CLAUDE_CONFIG_DIR/rules",)),
        personal_skills=(CLAUDE_SKILLS,),
        client="claude",
        tools={
            "shell": "Monitor",
            "read": "NotebookRead",
            "edit": "NotebookEdit",
            "ask": "AskUserQuestion",
            "plan": "ExitPlanMode",
            "todo": "TaskCreate TaskUpdate",
            "wait": "BashOutput TaskOutput",
        },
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
        first_of=("AGENTS.override.md", "AGENTS.md"),
        only_from_cwd=True,
        skill_folders=(".agents/skills", ".codex/skills"),
        signs=("AGENTS.override.md", ".codex/"),
        personal_rules=Place(".codex/AGENTS.md", overrides=("CODEX_HOME/AGENTS.md",)),
        personal_skills=(SHARED_SKILLS, Place(".codex/skills", overrides=("CODEX_HOME/skills",))),
        client="codex",
        tools={
            "shell": "shell_command exec_command local_shell",
            "search": "grep_files",
            "agent": "spawn_agent wait_agent",
            "ask": "request_user_input",
            "todo": "update_plan",
            "wait": "write_stdin",
        },
        loose_logs=("*.jsonl.zst",),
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
        import_style="gemini",
        skill_folders=(".agents/skills", ".gemini/skills"),
        signs=("GEMINI.md", ".gemini/"),
        personal_rules=Place(".gemini/GEMINI.md", overrides=("GEMINI_CLI_HOME/.gemini/GEMINI.md",)),
        personal_skills=(
            SHARED_SKILLS,
            Place(".gemini/skills", overrides=("GEMINI_CLI_HOME/.gemini/skills",)),
        ),
        client="gemini",
        tools={
            "shell": "run_shell_command",
            "read": "read_many_files",
            "search": "list_directory search_file_content",
            "web": "google_web_search",
            "skill": "activate_skill",
            "agent": "invoke_agent delegate_to_agent codebase_investigator",
            "todo": "write_todos",
        },
        loose_logs=("chats/session-*.json",),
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
        import_style="copilot",
        rule_folders=(".github/instructions/*.instructions.md", ".claude/rules/*.md"),
        skill_folders=(".claude/skills", ".agents/skills", ".github/skills"),
        signs=(".github/copilot-instructions.md", ".github/instructions/"),
        personal_rules=Place(
            ".copilot/copilot-instructions.md", overrides=("COPILOT_HOME/copilot-instructions.md",)
        ),
        personal_rule_folder=Place(".copilot/instructions", overrides=("COPILOT_HOME/instructions",)),
        personal_skills=(CLAUDE_SKILLS, SHARED_SKILLS),
        tools={
            "shell": "run_in_terminal",
            "search": "file_search semantic_search",
            "edit": "str_replace_editor replace_string_in_file multi_replace_string_in_file "
            "insert_edit_into_file",
            "web": "fetch_webpage",
            "agent": "runSubagent",
            "todo": "report_intent",
            "wait": "read_bash",
        },
    ),
    Agent(
        "cursor",
        places=(Place(".cursor", ("projects/*/agent-transcripts/**/*.jsonl",)),),
        subagent_logs=("subagents/*.jsonl",),
        session_variables=("CURSOR_CONVERSATION_ID",),
        settings="Cursor: .cursor/cli.json",
        instructions=("AGENTS.md", "CLAUDE.md", ".cursorrules"),
        only_at_root=("CLAUDE.md",),
        rule_folders=(".cursor/rules/*.mdc",),
        skill_folders=(".claude/skills", ".agents/skills", ".cursor/skills"),
        signs=(".cursor/", ".cursorrules"),
        personal_skills=(CLAUDE_SKILLS, SHARED_SKILLS),
        tools={
            "shell": "run_terminal_cmd",
            "search": "glob_file_search codebase_search",
            "edit": "StrReplace search_replace",
            "ask": "AskQuestion",
        },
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
        first_of=("AGENTS.md", "CLAUDE.md"),
        skill_folders=(".claude/skills", ".agents/skills"),
        personal_rules=Place(".config/opencode/AGENTS.md", overrides=("XDG_CONFIG_HOME/opencode/AGENTS.md",)),
        personal_fallback=Place(".claude/CLAUDE.md"),
        personal_skills=(CLAUDE_SKILLS, SHARED_SKILLS),
        tools={"plan": "plan_exit"},
        loose_logs=("opencode*.db",),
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
        first_of=("AGENTS.md", "CLAUDE.md"),
        only_from_cwd=True,
        reads_above=True,
        skill_folders=(".agents/skills",),
        personal_rules=Place(".pi/agent/AGENTS.md", overrides=("PI_CODING_AGENT_DIR/AGENTS.md",)),
        personal_fallback=Place(".pi/agent/CLAUDE.md", overrides=("PI_CODING_AGENT_DIR/CLAUDE.md",)),
        personal_skills=(SHARED_SKILLS,),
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
        only_at_root=("AGENTS.md",),
        signs=("SOUL.md",),
        tools={"agent": "sessions_spawn", "wait": "process"},
        side_files=(".trajectory.jsonl",),
    ),
)
AGENTS = {agent.name: agent for agent in REGISTRY}
