# The hooks run the tools in .venv, so they are the versions that `make test` uses. See CONTRIBUTING.md.
repos:
  - repo: local
    hooks:
      - id: lint
        name: lint, types and layers
        entry: make lint
        language: system
        types_or: [python, toml]
        pass_filenames: false
      - id: docs
        name: the manual is up to date and builds
        entry: make docs
        language: system
        types_or: [python, markdown, toml]
        pass_filenames: false
