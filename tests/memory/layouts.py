"""Awkward layouts of memory files, and which of them each real client sends at the start.

The repository is `~/src/app`. The layouts of Claude Code, Codex and Gemini CLI are held to the pinned clients
by test_real_clients.py. The others were seen with Copilot CLI 1.0.102, OpenCode 1.19.5 and pi 0.73.1.
"""

import json
from dataclasses import dataclass, field

from tests.support.project import Project


@dataclass
class Layout:
    agent: str
    sent: dict[str, str]  # the text by the name
    unsent: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)  # written as they are, with no mark
    links: dict[str, str] = field(default_factory=dict)


def plain(names):
    return dict.fromkeys(names.split(), "")


def rules(folder=".claude/rules/{}.md", **fields):
    return {folder.format(name): f"---\n{text}\n---\n" for name, text in fields.items()}


def claude_mode(mode, plugin="cc-plugin-agents-md@builtin"):
    return json.dumps({"pluginConfigs": {plugin: {"options": {"instructionFiles": mode}}}})


IMPORT_FORMS = """# Heading @d/heading.md

@d/plain.md and @./d/dotted.md

**@d/bold.md** and *@d/italic.md* and ~~@d/struck.md~~ and [@d/link.md](d/elsewhere.md)

A stop follows @d/stop.md. A comma follows @d/comma.md, and a colon @d/colon.md: so.

In brackets (@d/brackets.md), in quotes "@d/quotes.md" and in a word a@d/word.md too.

With an anchor @d/anchor.md#part and a space @d/two\\ words.md here.

| Topic | File |
|---|---|
| Cell | @d/cell.md |
|Tight|@d/tight.md|

- @d/item.md
  - **Nested:** @d/nested.md

> @d/quote.md

In code `@d/span.md` and `see @d/span2.md too` here.

```
@d/fence.md
```

    @d/indented.md

<!-- @d/comment.md -->

<div>
@d/html.md
</div>

@d/text.txt

@hop1.md @../team.md @~/home.md
"""
ALWAYS_IMPORTED = "heading plain dotted cell item nested quote"
OTHER_FORMS = """bold italic struck link elsewhere stop comma colon brackets quotes word anchor tight
span span2 fence indented comment html two_words"""


def import_layout(agent, file, followed, hops):
    def files(names):
        return {f"d/{name.replace('_', ' ')}.md": "" for name in names.split()}

    chain = {f"hop{hop}.md": f"@hop{hop + 1}.md" for hop in range(1, 13)}
    sent = {file: IMPORT_FORMS, "d/text.txt": "", **files(f"{ALWAYS_IMPORTED} {followed}")}
    sent |= dict(list(chain.items())[:hops])
    every = {**files(OTHER_FORMS), **chain, **plain("../team.md ~/home.md")}
    return Layout(agent, sent, {name: text for name, text in every.items() if name not in sent})


AGENTS_ABOVE = "../AGENTS.md ../.claude/AGENTS.md ~/AGENTS.md ~/.claude/AGENTS.md .claude/AGENTS.md"
LINKED = {"ai/main.md": "@real.md @named.md"}
LONG = "Some words.\n" * 3000
CODEX_FALLBACK = {".codex/config.toml": 'project_doc_fallback_filenames = ["CLAUDE.md"]\n'}
COPILOT_RULES = ".github/instructions/{}.instructions.md"
EXCLUDES = [
    "**/src/CLAUDE.md",
    ".claude/rules/a.md",
    "**/old/**",
    "*/b.md",
    "**/d/x.md",
    "**/.claude/CLAUDE.md",
]

LAYOUTS = {
    "claude-imports": import_layout(
        "claude-code", "CLAUDE.md", "bold italic link stop comma colon anchor two_words", hops=4
    ),
    "claude-rules": Layout(
        "claude-code",
        sent={
            **plain(".claude/rules/README.md .claude/rules/a/b/c.md ~/.claude/rules/mine.md AGENTS.md"),
            **plain("d/from-rule.md d/from-scoped.md"),
            **rules(all='paths: "**"', empty="paths: []", capital="Paths: src/*.ts", globs="globs: src/*.ts"),
            **rules(apply='applyTo: "src/**"', described="description: For releases\nalwaysApply: false"),
            **rules("~/.claude/rules/{}.md", all='paths: "**"'),
            ".claude/rules/late.md": "\n---\npaths: src/*.ts\n---\n",
            ".claude/rules/imports.md": "@../../d/from-rule.md",
        },
        unsent={
            **plain(".claude/rules/cursor.mdc web/.claude/rules/web.md"),
            **rules(
                listed='paths:\n  - "src/**/*.ts"', text="paths: src/*.ts, lib/*.ts", bare="paths: **/*.ts"
            ),
            **rules(files='paths: ["**/*"]', star='paths: ["*"]', mixed='paths: ["**", "src/*.ts"]'),
            **rules(always="paths: src/*.ts\nalwaysApply: true"),
            **rules("~/.claude/rules/{}.md", scoped="paths: src/*.ts"),
            ".claude/rules/crlf.md": "---\r\npaths: src/*.ts\r\n---\r\n",
            ".claude/rules/bom.md": "\ufeff---\npaths: src/*.ts\n---\n",
            ".claude/rules/scoped.md": "---\npaths: src/*.ts\n---\n@../../d/from-scoped.md",
        },
    ),
    "claude-agents-above": Layout(
        "claude-code",
        sent={
            "AGENTS.md": "@a.md",
            **plain(f"a.md {AGENTS_ABOVE} ../.claude/rules/a.md ~/.claude/CLAUDE.md"),
        },
        unsent=plain("AGENTS.local.md web/AGENTS.md"),
    ),
    "claude-md-above": Layout(
        "claude-code",
        sent={"../CLAUDE.md": "@near.md", **plain("~/CLAUDE.local.md ../.claude/rules/a.md")},
        unsent=plain(f"AGENTS.md ../near.md {AGENTS_ABOVE}"),
    ),
    "claude-folder-above": Layout("claude-code", plain("../.claude/CLAUDE.md"), plain("AGENTS.md")),
    "claude-outside": Layout(
        "claude-code",
        sent={
            ".claude/CLAUDE.md": "@d/root.md @../d/up.md",
            "CLAUDE.local.md": "@~/local.md",
            "~/.claude/CLAUDE.md": "@~/global.md @beside.md",
            **plain("d/up.md ~/global.md ~/.claude/beside.md"),
        },
        unsent=plain("d/root.md ~/local.md AGENTS.md"),
        settings={".gitignore": "CLAUDE.local.md\n"},
    ),
    "claude-outside-allowed": Layout(
        "claude-code",
        sent={"CLAUDE.local.md": "@~/local.md", "../CLAUDE.md": "@near.md", **plain("~/local.md ../near.md")},
        settings={
            ".gitignore": "CLAUDE.local.md\n",
            "~/.claude.json": '{"projects": {"$ROOT": {"hasClaudeMdExternalIncludesApproved": true}}}',
        },
    ),
    "claude-links": Layout(
        "claude-code",
        sent={**LINKED, **plain("ai/real.md ai/rules/one.md")},
        unsent=plain("named.md"),
        links={"CLAUDE.md": "ai/main.md", ".claude/rules/shared": "../../ai/rules"},
    ),
    "claude-both": Layout(
        "claude-code",
        sent=plain("CLAUDE.md AGENTS.md ../AGENTS.md"),
        settings={"~/.claude/settings.json": claude_mode("claude-md-and-agents-md", "agents-md@builtin")},
    ),
    "claude-md-only": Layout(
        "claude-code",
        sent=plain(".claude/rules/a.md"),
        unsent=plain("AGENTS.md"),
        settings={
            "~/.claude/settings.json": claude_mode("claude-md"),
            ".claude/settings.json": claude_mode("claude-md-and-agents-md"),
        },
    ),
    "claude-managed-only": Layout(
        "claude-code",
        sent={},
        unsent=plain("CLAUDE.md AGENTS.md .claude/rules/a.md ~/.claude/CLAUDE.md ~/.claude/rules/b.md"),
        settings={"~/.claude/settings.json": claude_mode("managed-only")},
    ),
    "claude-excludes": Layout(
        "claude-code",
        sent={"AGENTS.md": "@d/x.md @d/y.md", **plain("d/y.md .claude/rules/a.md .claude/rules/b.md")},
        unsent=plain("d/x.md ../CLAUDE.md .claude/rules/old/c.md ~/.claude/CLAUDE.md"),
        settings={".claude/settings.json": json.dumps({"claudeMdExcludes": EXCLUDES})},
    ),
    "codex-chain": Layout(
        "codex",
        sent={"AGENTS.override.md": "@d/a.md", "~/.codex/AGENTS.override.md": ""},
        unsent=plain("AGENTS.md d/a.md CLAUDE.md ../AGENTS.md web/AGENTS.md ~/.codex/AGENTS.md"),
    ),
    "codex-empty": Layout(
        "codex",
        sent=plain("~/.codex/AGENTS.md"),
        unsent=plain("AGENTS.md"),
        settings={"AGENTS.override.md": "\n", "~/.codex/AGENTS.override.md": "\n"},
    ),
    "codex-cut": Layout("codex", {"~/.codex/AGENTS.md": LONG}, {"AGENTS.md": LONG}),
    "codex-raised": Layout(
        "codex",
        sent={"TEAM.md": LONG},
        unsent=plain("CLAUDE.md"),
        settings={
            "~/.codex/config.toml": "project_doc_max_bytes = 65536\n"
            'project_doc_fallback_filenames = ["GUIDE.md", "TEAM.md", "CLAUDE.md"]\n'
        },
    ),
    "codex-untrusted": Layout("codex", {}, plain("CLAUDE.md"), CODEX_FALLBACK),
    "codex-trusted": Layout(
        "codex",
        sent=plain("CLAUDE.md"),
        settings={**CODEX_FALLBACK, "~/.codex/config.toml": 'projects."$ROOT".trust_level = "trusted"\n'},
    ),
    "gemini-imports": import_layout("gemini", "GEMINI.md", "indented comment html", hops=5),
    "gemini-above": Layout(
        "gemini",
        sent={
            **LINKED,
            "~/.gemini/GEMINI.md": "@./near.md @../far.md",
            **plain("named.md ~/.gemini/near.md"),
        },
        unsent=plain(
            "ai/real.md AGENTS.md ../GEMINI.md ~/GEMINI.md .gemini/GEMINI.md web/GEMINI.md ~/far.md"
        ),
        settings={".gemini/settings.json": '{"contextFileName": "AGENTS.md"}'},
        links={"GEMINI.md": "ai/main.md"},
    ),
    "gemini-renamed": Layout(
        "gemini",
        sent=plain("GEMINI.md AGENTS.md ~/.gemini/GEMINI.md ~/.gemini/AGENTS.md"),
        settings={".gemini/settings.json": '{\n// for all\n"context": {/* too */ "fileName": "AGENTS.md"}}'},
    ),
    "copilot-imports": import_layout(
        "copilot", "AGENTS.md", "stop comma colon brackets quotes indented comment html", hops=8
    ),
    "copilot-files": Layout(
        "copilot",
        sent={
            **LINKED,
            "GEMINI.md": "@d/g.md",
            ".github/copilot-instructions.md": "@../d/up.md @d/root.md",
            ".claude/rules/a.md": "@../../d/rule.md",
            "~/.copilot/copilot-instructions.md": "@near.md",
            **plain(
                "CLAUDE.md named.md d/up.md ~/.copilot/near.md ~/.copilot/instructions/a.instructions.md"
            ),
            **rules(COPILOT_RULES, all='applyTo: "**"', files='applyTo: "**/*"', described="description: x"),
        },
        unsent={
            **plain("ai/real.md d/g.md d/root.md d/rule.md CLAUDE.local.md .claude/CLAUDE.md web/AGENTS.md"),
            **plain("../AGENTS.md ~/.claude/CLAUDE.md ~/.claude/rules/mine.md"),
            **rules(COPILOT_RULES, scoped='applyTo: "**/*.ts"'),
            **rules(scoped="paths: src/*.ts"),
        },
        links={"AGENTS.md": "ai/main.md"},
    ),
    "opencode-globs": Layout(
        "opencode",
        sent=plain("AGENTS.md ~/.claude/CLAUDE.md docs/r/a.md RULES.md"),
        unsent=plain("CLAUDE.md .claude/CLAUDE.md web/AGENTS.md ../AGENTS.md docs/b.md web/RULES.md"),
        settings={"opencode.json": '{"instructions": ["docs/r/*.md", "RULES.md"]}'},
    ),
    "opencode-fallback": Layout(
        "opencode",
        sent=plain("CLAUDE.md ~/.config/opencode/AGENTS.md d/a.md"),
        unsent=plain("../AGENTS.md ~/.claude/CLAUDE.md"),
        settings={"~/.config/opencode/opencode.jsonc": '{// mine\n"instructions": ["d/a.md",]}'},
    ),
    "pi-above": Layout(
        "pi",
        sent=plain("AGENTS.md ../AGENTS.md ~/CLAUDE.md ~/.pi/agent/CLAUDE.md"),
        unsent=plain("CLAUDE.md .claude/CLAUDE.md web/AGENTS.md ../CLAUDE.md AGENTS.override.md"),
    ),
}


def build(home, layout):
    """The project, and the name of the file that ends with each mark."""
    project = Project.create(home / "src/app", home, {})
    marks = {}
    for number, (name, text) in enumerate((layout.sent | layout.unsent).items()):
        marks[f"MARK{number}END"] = name
        _place(project, name).write_bytes(f"{text}\n\nThis is MARK{number}END.\n".encode())
    for name, target in layout.links.items():
        _place(project, name).symlink_to(target)
    for name, text in layout.settings.items():
        path = _place(project, name)
        kept = path.read_text() if path.exists() else ""  # what points the client at the loopback model
        path.write_text(text.replace("$ROOT", str(project.root)) + kept)
    project.commit({})
    return project, marks


def _place(project, name):
    path = project.home / name[2:] if name.startswith("~/") else project.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def names_at_start(project, layout, rows):
    """The layout's files that these rows of `retro doctor` list as loaded whole, at the start."""
    whole = (row for row in rows if row["when"] == "start" and row["last_line"] is None)
    listed = {project.root / row["path"] for row in whole}
    return {name for name in layout.sent | layout.unsent if _place(project, name).resolve() in listed}
