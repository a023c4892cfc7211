# Both tools come from the development environment: pip install -e '.[test,lint]'
default_install_hook_types: [pre-commit, pre-merge-commit, commit-msg]
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --force-exclude
        language: system
        types: [python]
        stages: [pre-commit]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types: [python]
        stages: [pre-commit]
      - id: retro-guard
        name: retro guard
        entry: retro guard files --
        language: system
        always_run: true
        require_serial: true
        verbose: true
        types: []
        stages: [pre-commit, pre-merge-commit, pre-push, manual]
      - id: retro-guard-message
        name: retro guard (message)
        entry: retro guard --message
        language: system
        always_run: true
        verbose: true
        stages: [commit-msg]
