- id: retro-guard
  name: retro guard
  description: Keep transcript text, identifiers and secrets out of commits.
  entry: retro guard files --
  language: python
  always_run: true
  require_serial: true
  verbose: true
  types: []
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
- id: retro-guard-message
  name: retro guard (message)
  description: Keep transcript text, identifiers and secrets out of commit messages.
  entry: retro guard --message
  language: python
  always_run: true
  verbose: true
  stages: [commit-msg]
  minimum_pre_commit_version: 3.2.0
- id: retro-confront
  name: retro confront
  description: Compare staged memory edits with the rules that are already there.
  entry: retro confront --staged
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
- id: retro-checks
  name: retro checks
  description: Enforce the repository's checks on a commit.
  entry: retro checks --
  language: python
  always_run: true
  require_serial: true
  stages: [pre-commit, commit-msg]
  minimum_pre_commit_version: 3.2.0
