"""Atomic writes that hold on NFS and Lustre, where locks cannot be relied on."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .model.errors import Unreachable


@contextmanager
def reaching(what: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreachable(f"cannot use {error.filename or what}: {error.strerror}") from error


def make_private(folder: Path) -> None:
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def read(path: Path) -> bytes | None:
    with reaching(path):
        try:
            return path.read_bytes()
        except FileNotFoundError:
            return None


def replace(path: Path, data: bytes) -> None:
    with _draft(path, data) as draft:
        draft.replace(path)


def create(path: Path, data: bytes) -> bool:
    """Writes a file unless it exists. Of callers that race, exactly one is told True."""
    with _draft(path, data) as draft:
        return link(draft, path)


def link(only_name: Path, path: Path) -> bool:
    """Gives a file a second name, unless that is taken."""
    try:
        os.link(only_name, path)
    except FileExistsError:
        # NFS can report a link that it made as one that was there before.
        return only_name.stat().st_nlink > 1
    return True


@contextmanager
def _draft(path: Path, data: bytes) -> Iterator[Path]:
    with reaching(path):
        make_private(path.parent)
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
            yield Path(name)
        finally:
            Path(name).unlink(missing_ok=True)
