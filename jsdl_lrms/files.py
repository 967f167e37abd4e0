"""Atomic writes that hold on NFS and Lustre, where locks cannot be relied on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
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


def read(path: Path | str) -> bytes | None:
    # A wait looks for thousands of files that are not there, so that case is kept cheap.
    try:
        with FileIO(path) as file:
            return file.readall()
    except FileNotFoundError:
        return None
    except OSError:
        with reaching(path):
            raise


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


def flush(*paths: Path) -> None:
    """Returns once these files, and the lists of these folders, are on the disk."""
    for path in paths:
        with reaching(path):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


@contextmanager
def _draft(path: Path, data: bytes) -> Iterator[Path]:
    with reaching(path):
        folder = path.parent
        make_private(folder)
        draft = folder / f".draft-{os.urandom(8).hex()}"
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            try:
                while data:
                    data = data[os.write(descriptor, data) :]
            finally:
                os.close(descriptor)
            yield draft
        finally:
            draft.unlink(missing_ok=True)
