"""Folders as dictionaries, and jobs that stage."""

import os
import shutil
from dataclasses import replace

from ...support import shell_job

AWKWARD = "-a b'\"$(touch x)*?[1]{2}%41#é\\n"


def job(code, *stagings, **options):
    return replace(shell_job(code, **options), data_staging=stagings)


def fill(folder, files):
    """None stands for an empty directory. Anyone may write, as servers run under other accounts."""
    for name, text in files.items():
        path = folder / name
        (path if text is None else path.parent).mkdir(parents=True, exist_ok=True)
        if text is not None:
            path.write_text(text)
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o777 if path.is_dir() else 0o666)


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_text() if path.is_file() else None
        for path in folder.rglob("*")
        if path.is_file() or (path.is_dir() and not any(path.iterdir()))
    }


def ending(status):
    return status.state, status.reason


def put_on_path(monkeypatch, folder, name, before="", options=""):
    """Jobs find a wrapper around the real program."""
    (folder / "bin").mkdir(exist_ok=True)
    wrapper = folder / "bin" / name
    wrapper.write_text(f'#!/bin/sh\n{before}\nexec {shutil.which(name)} {options} "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{wrapper.parent}:{os.environ['PATH']}")
